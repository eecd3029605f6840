# From the repository's root: docker build -f deploy/Dockerfile -t kubetwin .
FROM node:20-slim AS build
WORKDIR /build
COPY . .
RUN node scripts/setup.mjs

FROM node:20-slim
COPY --from=build /build/dist /opt/kubetwin/dist
COPY package.json LICENSE NOTICE /opt/kubetwin/
RUN chmod +x /opt/kubetwin/dist/kubetwin.cjs && ln -s /opt/kubetwin/dist/kubetwin.cjs /usr/local/bin/kubetwin
# The image's `node` user, by number so that runAsNonRoot can be checked.
USER 1000:1000
WORKDIR /home/node
ENTRYPOINT ["kubetwin"]
CMD ["--help"]

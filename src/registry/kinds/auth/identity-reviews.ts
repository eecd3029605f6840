// Whose token is this, and who am I?
import { badRequest } from '../../../kube/errors.ts';
import { omit } from '../../../kube/json.ts';
import { SelfSubjectReview, TokenReview } from '../../../kube/types.ts';
import { defineKind } from '../../strategy.ts';

export const tokenReviews = defineKind(TokenReview, {
  actions: {
    '': (review: TokenReview, { services }) => {
      const { token, audiences } = review.spec;
      if (!token) throw badRequest('token is required for TokenReview in authentication');
      const status = services.authenticator.reviewToken(token, audiences);
      // A refusal overwrites only the verdict, and leaves the rest as it was sent.
      const sent = omit(review.status, 'authenticated');
      return { ...review, status: status.authenticated ? status : { ...sent, ...status, user: sent.user } };
    },
  },
});

export const selfSubjectReviews = defineKind(SelfSubjectReview, {
  actions: {
    '': (_review, { user, services }) => ({
      kind: SelfSubjectReview.kind,
      apiVersion: SelfSubjectReview.apiVersion,
      metadata: { creationTimestamp: services.clock.timestamp() },
      status: { userInfo: user },
    }),
  },
});

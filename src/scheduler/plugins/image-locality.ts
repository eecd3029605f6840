import { MAX_SCORE, type Plugin, type PluginContext } from '../plugin.ts';

const MEBIBYTE = 2 ** 20;
/** The range of sizes within which having an image makes a difference. */
const SMALLEST = 23 * MEBIBYTE;
const LARGEST_PER_CONTAINER = 1000 * MEBIBYTE;

const withTag = (image: string): string =>
  image.lastIndexOf(':') > image.lastIndexOf('/') ? image : `${image}:latest`;

export function imageLocality({ state }: PluginContext): Plugin {
  return {
    name: 'ImageLocality',
    score({ pod: { spec } }, nodes) {
      if (!state.hasImages) return undefined;
      const containers = [...(spec.initContainers ?? []), ...(spec.containers ?? [])];
      const images = containers.flatMap(({ image = '' }) => state.nodesWithImage(withTag(image)) ?? []);
      if (images.length === 0) return undefined;
      const largest = LARGEST_PER_CONTAINER * containers.length;
      return nodes.map((node) => {
        let bytes = 0;
        // An image that few nodes have counts for less, or those nodes would draw every pod.
        for (const holders of images) bytes += Math.floor((holders.get(node) ?? 0) * (holders.size / state.nodes.size));
        return Math.floor(
          (MAX_SCORE * (Math.min(Math.max(bytes, SMALLEST), largest) - SMALLEST)) / (largest - SMALLEST),
        );
      });
    },
  };
}

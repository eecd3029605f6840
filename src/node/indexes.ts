export { byNodeName } from '../client/indexes.ts';

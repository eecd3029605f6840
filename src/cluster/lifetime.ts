export { Lifetime } from '../kube/lifetime.ts';

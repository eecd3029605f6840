import type { Controller } from '../controller.ts';
import { endpointSliceController } from './endpoint-slices.ts';
import { endpointsController } from './endpoints.ts';
import { ingressAddressController, loadBalancerController } from './load-balancers.ts';
import { mirroringController } from './mirroring.ts';
import { serviceCidrController } from './service-cidrs.ts';

export const networkControllers: readonly Controller[] = [
  endpointsController,
  endpointSliceController,
  mirroringController,
  serviceCidrController,
  loadBalancerController,
  ingressAddressController,
];

import type { Controller } from '../controller.ts';
import { endpointSliceController } from './endpoint-slices.ts';
import { endpointsController } from './endpoints.ts';
import { mirroringController } from './mirroring.ts';

export const networkControllers: readonly Controller[] = [
  endpointsController,
  endpointSliceController,
  mirroringController,
];

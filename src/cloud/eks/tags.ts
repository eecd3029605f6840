import { z } from 'zod';
import { omit } from '../../kube/json.ts';
import { bodyOf, textMap } from '../http/body.ts';
import { type Call, type Operation, operation } from '../http/operation.ts';
import { CloudError } from '../model/errors.ts';
import type { Resource } from '../model/resource.ts';
import type { Creation } from './common.ts';

const ARN_FIELDS: Readonly<Record<string, string>> = {
  clusters: 'arn',
  nodegroups: 'nodegroupArn',
  fargateProfiles: 'fargateProfileArn',
  addons: 'addonArn',
  accessEntries: 'accessEntryArn',
};

function taggedIn(call: Call): Resource<Creation> {
  const arn = call.param('arn');
  // Tagging is the one part of the API with error names of its own.
  if (!arn.startsWith('arn:')) throw new CloudError('invalid', `${arn} is not an ARN.`, 'BadRequestException');
  for (const [collection, field] of Object.entries(ARN_FIELDS)) {
    const members = call.inventory.matching<Creation>(new RegExp(`^eks/.*/${collection}/[^/]+$`));
    const found = members.find(({ document }) => document[field] === arn);
    if (found) return found;
  }
  throw new CloudError('notFound', `No resource found for ARN: ${arn}.`, 'NotFoundException');
}

function retag(call: Call, change: (tags: Creation['tags']) => Creation['tags']): object {
  const resource = taggedIn(call);
  call.inventory.put({ ...resource, document: { ...resource.document, tags: change(resource.document.tags) } });
  return {};
}

export const TAG_OPERATIONS: readonly Operation[] = [
  operation('ListTagsForResource', 'GET /tags/{arn+}', (call) => ({ tags: taggedIn(call).document.tags })),
  operation('TagResource', 'POST /tags/{arn+}', (call) =>
    retag(call, (tags) => ({ ...tags, ...bodyOf(call, z.object({ tags: textMap })).tags })),
  ),
  operation('UntagResource', 'DELETE /tags/{arn+}', (call) =>
    retag(call, (tags) => omit(tags, ...call.query.getAll('tagKeys'))),
  ),
];

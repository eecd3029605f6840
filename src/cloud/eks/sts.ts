// STS speaks the older query protocol: a form in, XML out.
import { Answer, type CloudRequest, type Operation, operation } from '../http/operation.ts';
import { notImplemented } from '../model/errors.ts';
import { ACCOUNT, CALLER_ARN } from './common.ts';

const NAMESPACE = 'https://sts.amazonaws.com/doc/2011-06-15/';

const element = (name: string, text: string): string =>
  `<${name}>${text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`)}</${name}>`;

const xml = (status: number, root: string, content: string): Answer =>
  new Answer(status, `<${root} xmlns="${NAMESPACE}">${content}</${root}>`, { 'content-type': 'text/xml' });

/** Null unless the request is in the query protocol. */
export const actionOf = ({ path, query, body }: CloudRequest): string | null =>
  path === '/' ? (query.get('Action') ?? new URLSearchParams(body).get('Action')) : null;

export const queryRefusal = (status: number, code: string, message: string): Answer =>
  xml(
    status,
    'ErrorResponse',
    `<Error>${element('Type', 'Sender')}${element('Code', code)}${element('Message', message)}</Error>`,
  );

export const STS_OPERATIONS: readonly Operation[] = ['POST', 'GET'].map((method) =>
  operation('GetCallerIdentity', `${method} /`, (call) => {
    const action = actionOf(call);
    if (action !== 'GetCallerIdentity') throw notImplemented(action ?? `${method} /`);
    const result =
      element('Arn', CALLER_ARN) + element('UserId', 'AIDAKUBETWIN000000000') + element('Account', ACCOUNT);
    const metadata = `<ResponseMetadata>${element('RequestId', call.random.uid())}</ResponseMetadata>`;
    return xml(
      200,
      'GetCallerIdentityResponse',
      `<GetCallerIdentityResult>${result}</GetCallerIdentityResult>${metadata}`,
    );
  }),
);

import { messageOf } from '../../../kube/errors.ts';
import type { Field } from '../../../kube/field.ts';
import { quote } from '../../../kube/json.ts';
import { dnsLabelProblems, dnsSubdomainProblems, type NameCheck } from '../../../kube/names.ts';
import type {
  CertificateSigningRequest,
  CertificateSigningRequestCondition as Condition,
  CertificateSigningRequestSpec,
  CertificateSigningRequestStatus as Status,
} from '../../../kube/types.ts';
import { checkCertificates, readSigningRequest } from '../../../transport/csr.ts';
import { USAGES } from '../../../transport/x509.ts';
import { checkOneOf } from '../../validation/meta.ts';

export const VERDICTS: readonly string[] = ['Approved', 'Denied'];
/** Conditions that can only be true, and stay for good. */
const FINAL_CONDITIONS = [...VERDICTS, 'Failed'];
const MAX_SIGNER_NAME = 571;

export const conditionsOf = ({ conditions = [] }: Status, type: string): Condition[] =>
  conditions.filter((condition) => condition.type === type);

function checkPem(base64: string, read: (pem: string) => unknown, at: Field, shown: unknown): void {
  try {
    read(Buffer.from(base64, 'base64').toString());
  } catch (error) {
    at.invalid(shown, messageOf(error));
  }
}

function checkDotted(text: string, problemsOf: NameCheck, at: Field): void {
  const label = text.split('.').find((candidate) => problemsOf(candidate).length > 0);
  if (label !== undefined)
    at.invalidIf(
      text,
      problemsOf(label).map((problem) => `validating label ${quote(label)}: ${problem}`),
    );
}

function checkSignerName(name: string, at: Field): void {
  if (name === '') return at.required();
  if (name === 'kubernetes.io/legacy-unknown')
    return at.invalid(name, 'the legacy signerName is not allowed via this API version');
  const [domain = '', path, ...rest] = name.split('/');
  if (path === undefined || rest.length > 0) {
    return at.invalid(name, "must be a fully qualified domain and path of the form 'example.com/signer-name'");
  }
  if (domain.length > 253) at.tooLong(253);
  checkDotted(domain, dnsLabelProblems, at);
  if (!domain.includes('.')) at.invalid(domain, 'should be a domain with at least two segments separated by dots');
  checkDotted(path, dnsSubdomainProblems, at);
  if (name.length > MAX_SIGNER_NAME) at.tooLong(MAX_SIGNER_NAME);
}

export function checkSpec(
  { request, usages = [], signerName, expirationSeconds }: CertificateSigningRequestSpec,
  at: Field,
): void {
  checkPem(request ?? '', readSigningRequest, at.child('request'), request || null);
  if (usages.length === 0) at.child('usages').required();
  usages.forEach((usage, index) => checkOneOf(usage, USAGES, at.child('usages').index(index)));
  usages.forEach((usage, index) => {
    if (usages.indexOf(usage) < index) at.child('usages').index(index).duplicate(usage);
  });
  checkSignerName(signerName, at.child('signerName'));
  if (expirationSeconds !== undefined && expirationSeconds < 600) {
    at.child('expirationSeconds').invalid(
      expirationSeconds,
      'may not specify a duration less than 600 seconds (10 minutes)',
    );
  }
}

function checkConditions(conditions: readonly Condition[], at: Field): void {
  const seen = new Set<string>();
  conditions.forEach(({ type, status }, index) => {
    const here = at.index(index);
    if (type === '') here.child('type').required();
    if (status === '') here.child('status').required();
    else
      checkOneOf(
        status,
        FINAL_CONDITIONS.includes(type) ? ['True'] : ['False', 'True', 'Unknown'],
        here.child('status'),
      );
    if (VERDICTS.includes(type) && VERDICTS.some((verdict) => verdict !== type && seen.has(verdict))) {
      at.invalid(type, 'Approved and Denied conditions are mutually exclusive');
    }
    if (seen.has(type)) here.child('type').duplicate(type);
    seen.add(type);
  });
}

/** The rules for both subresources. Only `approval` may give a verdict. */
export function checkStatusUpdate(
  { status }: CertificateSigningRequest,
  { status: old }: CertificateSigningRequest,
  at: Field,
  { mayDecide }: { readonly mayDecide: boolean },
): void {
  const conditions = at.child('conditions');
  const certificateChanged = status.certificate !== old.certificate;
  checkConditions(status.conditions ?? [], conditions);
  if (status.certificate && certificateChanged)
    checkPem(status.certificate, checkCertificates, at.child('certificate'), '<certificate data>');
  for (const type of FINAL_CONDITIONS) {
    if (conditionsOf(status, type).length >= conditionsOf(old, type).length) continue;
    conditions.forbidden(`updates may not remove a condition of type ${quote(type)}`);
  }
  for (const type of mayDecide ? [] : VERDICTS) {
    if (conditionsOf(status, type).length <= conditionsOf(old, type).length) continue;
    conditions.forbidden(`updates may not add a condition of type ${quote(type)}`);
  }
  if (old.certificate && certificateChanged)
    at.child('certificate').forbidden('updates may not modify existing certificate content');
}

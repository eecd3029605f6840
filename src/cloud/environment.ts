// The variables that point each vendor's SDKs and command line at us, and keep them from calling anything else.
import { join } from 'node:path';

export interface CloudAddress {
  readonly url: string;
  readonly tlsUrl: string;
  readonly caFile: string;
  /** For the clients' own settings, so that the user's real ones are neither read nor changed. */
  readonly folder: string;
}

export function environmentFor({ url, tlsUrl, caFile, folder }: CloudAddress): Record<string, string> {
  const { host } = new URL(url);
  return {
    KUBETWIN_CLOUD_URL: url,
    KUBETWIN_CLOUD_TLS_URL: tlsUrl,
    NODE_EXTRA_CA_CERTS: caFile,
    REQUESTS_CA_BUNDLE: caFile,

    // Every service, so that a script which strays gets a refusal from us and not an answer from AWS.
    AWS_ENDPOINT_URL: url,
    AWS_ENDPOINT_URL_EKS: url,
    AWS_ENDPOINT_URL_STS: url,
    AWS_ACCESS_KEY_ID: 'kubetwin',
    AWS_SECRET_ACCESS_KEY: 'kubetwin',
    AWS_REGION: 'us-east-1',
    AWS_DEFAULT_REGION: 'us-east-1',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: join(folder, 'aws/config'),
    AWS_SHARED_CREDENTIALS_FILE: join(folder, 'aws/credentials'),

    CLOUDSDK_API_ENDPOINT_OVERRIDES_CONTAINER: `${url}/`,
    CLOUDSDK_API_ENDPOINT_OVERRIDES_SERVICEUSAGE: `${url}/`,
    CLOUDSDK_CONFIG: join(folder, 'gcloud'),
    CLOUDSDK_AUTH_ACCESS_TOKEN: 'kubetwin',
    CLOUDSDK_CORE_PROJECT: 'kubetwin',
    CLOUDSDK_CORE_CHECK_GCE_METADATA: 'false',
    CLOUDSDK_CORE_DISABLE_USAGE_REPORTING: 'true',
    CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK: 'true',
    CLOUDSDK_SURVEY_DISABLE_PROMPTS: 'true',
    METADATA_SERVER_DETECTION: 'none',
    // `gcloud container clusters create` looks for the metadata server whatever it is told.
    GCE_METADATA_ROOT: host,
    GCE_METADATA_HOST: host,

    AZURE_CONFIG_DIR: join(folder, 'azure'),
    AZURE_CORE_COLLECT_TELEMETRY: '0',
    AZURE_CORE_SURVEY_MESSAGE: 'false',
    AZURE_CORE_ERROR_RECOMMENDATION: 'off',
    AZURE_EXTENSION_USE_DYNAMIC_INSTALL: 'no',
    AZURE_AUTO_UPGRADE_ENABLE: 'false',
  };
}

/** These would take the place of the credentials above. */
export const RIVAL_VARIABLES: readonly string[] = ['AWS_PROFILE', 'AWS_DEFAULT_PROFILE', 'AWS_SESSION_TOKEN'];

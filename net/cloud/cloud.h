/* The identities that clouds give a program. The environment can override every address that they ask. */
#ifndef KW_NET_CLOUD_CLOUD_H
#define KW_NET_CLOUD_CLOUD_H

#include "net/token/errand.h"

extern const kw_issuer kw_aws_issuer;       /* AWS keys, for AWS_MSK_IAM. */
extern const kw_issuer kw_msk_token_issuer; /* A token signed with them, for MSK over OAUTHBEARER. */
extern const kw_issuer kw_azure_issuer;     /* Entra ID, from the environment or a managed identity. */
extern const kw_issuer kw_google_issuer; /* Application default credentials, as Managed Kafka wants them. */
extern const kw_issuer kw_databricks_issuer; /* AWS keys or a token, as the service credential has it. */

#endif

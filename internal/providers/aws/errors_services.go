package aws

import (
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Lag is how long a service's own calls may fail to see one of its writes.
const Lag = 2 * time.Minute

const sourceRAMGuide = "AWS RAM User Guide, Errors when trying to share with accounts outside of my organization"

func iamErrors() kind.ErrorTable {
	return kind.ErrorTable{Service: "IAM", Rows: []kind.ErrorRow{
		{
			Codes: []string{"MalformedPolicyDocument"}, Message: "Invalid principal in policy",
			Class: kind.NotYet, Patience: Lag, Cure: "a role or user has to exist, and a new one takes some minutes to count", Source: sourceTerraform,
		},
		{
			Codes: []string{"ConcurrentModification", "EntityTemporarilyUnmodifiable"},
			Class: kind.NotYet, Patience: Spread, Source: sourceSDK,
		},
		{Codes: []string{"DeleteConflict"}, Class: kind.Blocked, Patience: Lag, Source: sourceTerraform},
		{Codes: []string{"NoSuchEntity", "EntityAlreadyExists"}, Class: kind.Blocked, Source: sourceSDK},
		{Codes: []string{"LimitExceeded"}, Class: kind.Invalid, Cure: cureQuota, Source: sourceSDK},
		{Codes: []string{"ServiceFailure"}, Class: kind.Passing, Patience: serverFault, Source: sourceSDK},
		{
			Codes: []string{"MalformedPolicyDocument", "InvalidInput", "PolicyNotAttachable", "UnmodifiableEntity"},
			Class: kind.Invalid, Source: sourceSDK,
		},
	}}
}

func stsErrors() kind.ErrorTable {
	return kind.ErrorTable{Service: "STS", Rows: []kind.ErrorRow{
		{Codes: []string{"InvalidIdentityToken", "IDPRejectedClaim"}, Class: kind.Denied, Patience: deniedFor, Source: sourceSDK},
		{Codes: []string{"IDPCommunicationError"}, Class: kind.Passing, Patience: serverFault, Source: sourceSDK},
		{Codes: []string{"RegionDisabledException"}, Class: kind.Invalid, Cure: "activate STS in that region, in the account's IAM settings", Source: sourceSDK},
		{Codes: []string{"PackedPolicyTooLarge"}, Class: kind.Invalid, Cure: "give the role fewer or shorter session tags", Source: sourceSDK},
	}}
}

func ramErrors() kind.ErrorTable {
	return kind.ErrorTable{Service: "RAM", Rows: []kind.ErrorRow{
		{
			Codes: []string{"InvalidParameterException"}, Message: "permission to add external",
			Class: kind.Invalid, Cure: "a principal outside the organization needs allowExternalPrincipals: true", Source: sourceRAMGuide,
		},
		{
			Codes: []string{"OperationNotPermittedException"}, Operations: []string{"CreateResourceShare", "AssociateResourceShare"},
			Class: kind.Invalid, Source: sourceRAMGuide,
			Cure: "check that the organization has enabled sharing with RAM, and that this type of resource may be shared with these principals",
		},
		{Codes: []string{"InvalidStateTransitionException"}, Class: kind.NotYet, Patience: Spread, Source: sourceSDK},
		{
			Codes: []string{"UnknownResourceException", "ResourceArnNotFoundException", "ResourceShareInvitationArnNotFoundException"},
			Class: kind.Blocked, Source: sourceSDK,
		},
		{
			Codes: []string{"ResourceShareLimitExceededException", "TagLimitExceededException"},
			Class: kind.Invalid, Cure: cureQuota, Source: sourceSDK,
		},
		{Codes: []string{"ServerInternalException", "ServiceUnavailableException"}, Class: kind.Passing, Patience: serverFault, Source: sourceSDK},
		{
			Codes: []string{"InvalidParameterException", "OperationNotPermittedException", "MalformedArnException", "InvalidResourceTypeException",
				"MissingRequiredParameterException", "TagPolicyViolationException", "IdempotentParameterMismatchException", "InvalidClientTokenException"},
			Class: kind.Invalid, Source: sourceSDK,
		},
	}}
}

func secretsManagerErrors() kind.ErrorTable {
	return kind.ErrorTable{Service: "Secrets Manager", Rows: []kind.ErrorRow{
		// A name stays taken for a while after its secret was deleted, and a new secret is not found at once.
		{Codes: []string{"InvalidRequestException", codeNoSecret}, Class: kind.NotYet, Patience: Lag, Source: sourceTerraform},
		{Codes: []string{"LimitExceededException"}, Class: kind.Invalid, Cure: cureQuota, Source: sourceSDK},
		{
			Codes: []string{"EncryptionFailure", "DecryptionFailure"},
			Class: kind.Denied, Patience: deniedFor, Cure: "check that the secret's KMS key is enabled, and that this identity may use it", Source: sourceSDK,
		},
		{Codes: []string{"InternalServiceError"}, Class: kind.Passing, Patience: serverFault, Source: sourceSDK},
		{Codes: []string{"InvalidParameterException", "PreconditionNotMetException"}, Class: kind.Invalid, Source: sourceSDK},
	}}
}

package aws

import "github.com/trimtab-cloud/trimtab/internal/kind"

const sourceKeyStates = "AWS KMS Developer Guide, Key states of AWS KMS keys"

func kmsErrors() kind.ErrorTable {
	return kind.ErrorTable{Service: "KMS", Rows: []kind.ErrorRow{
		{
			Codes: []string{"MalformedPolicyDocumentException"}, Message: "invalid principals",
			Class: kind.NotYet, Patience: Lag, Cure: "a role or user has to exist, and a new one takes some minutes to reach KMS",
			Source: sourceTerraform + ", which retries this code; the message is unconfirmed",
		},
		// A write is sent only after a read found the key, in a state that takes it.
		{Codes: []string{"NotFoundException", "DisabledException"}, Class: kind.Blocked, Patience: Lag, Source: sourceTerraform},
		{Codes: []string{"KMSInvalidStateException"}, Class: kind.Blocked, Patience: Lag, Source: sourceKeyStates},
		{Codes: []string{"AlreadyExistsException", "XksKeyAlreadyInUseException"}, Class: kind.Blocked, Source: sourceSDK},
		{
			Codes: []string{"CustomKeyStoreInvalidStateException", "CloudHsmClusterInvalidConfigurationException"},
			Class: kind.Blocked, Cure: "check that the custom key store is connected", Source: sourceSDK,
		},
		{Codes: []string{"LimitExceededException"}, Class: kind.Invalid, Cure: cureQuota, Source: sourceSDK},
		{Codes: []string{"KMSInternalException", "DependencyTimeoutException"}, Class: kind.Passing, Patience: serverFault, Source: sourceSDK},
		{
			Codes: []string{"MalformedPolicyDocumentException", "InvalidArnException", "InvalidAliasNameException", "TagException", "UnsupportedOperationException",
				"CustomKeyStoreNotFoundException", "XksKeyNotFoundException", "XksKeyInvalidConfigurationException"},
			Class: kind.Invalid, Source: sourceSDK,
		},
	}}
}

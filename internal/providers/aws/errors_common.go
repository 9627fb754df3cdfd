package aws

import (
	"net/http"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// Spread is how long a change in IAM may take to reach every service.
	// terraform-provider-aws allows two minutes, and a longer wait costs only time.
	Spread = 5 * time.Minute
	// serverFault is how long a service's own failure is waited out.
	serverFault = 2 * time.Minute
	// deniedFor covers credentials that were made just before the run.
	deniedFor = 15 * time.Second

	sourceSDK       = "The service's error model in aws-sdk-go-v2"
	sourceRetryer   = "The standard retryer of aws-sdk-go-v2"
	sourceCommon    = "Common Errors in AWS's API references; the variants of those codes are unconfirmed"
	sourceTerraform = "terraform-provider-aws"
	sourceHTTP      = "The meaning of the HTTP status"

	cureQuota = "delete what is not needed, or ask for more in Service Quotas"
)

// ErrorTables returns what the errors of each service mean. The last table is
// for all services, and counts where a service's own has no row.
func ErrorTables() []kind.ErrorTable {
	return append(serviceErrors(), commonErrors())
}

// serviceErrors names each table by the SDK's id of its service.
func serviceErrors() []kind.ErrorTable {
	return []kind.ErrorTable{rdsErrors(), iamErrors(), stsErrors(), ramErrors(), secretsManagerErrors(), kmsErrors(), ec2Errors(), scalingErrors()}
}

func errorsOf(service string) kind.ErrorTable {
	for _, table := range serviceErrors() {
		if table.Service == service {
			return table
		}
	}
	return kind.ErrorTable{}
}

func commonErrors() kind.ErrorTable {
	return kind.ErrorTable{Service: "Any AWS service", Rows: []kind.ErrorRow{
		{
			Codes: []string{"Throttling", "ThrottlingException", "ThrottledException", "RequestThrottled", "RequestThrottledException",
				"TooManyRequestsException", "RequestLimitExceeded", "SlowDown"},
			Class: kind.Throttled, Source: sourceRetryer,
		},
		{
			Codes: []string{"InternalFailure", "InternalError", "ServiceUnavailable", "RequestTimeout", "RequestTimeoutException"},
			Class: kind.Passing, Patience: serverFault, Source: sourceCommon,
		},
		{
			Codes: []string{"RequestExpired"},
			Class: kind.Denied, Patience: deniedFor, Cure: "check this machine's clock", Source: sourceCommon,
		},
		{
			Codes: []string{"AccessDenied", "AccessDeniedException", "NotAuthorized", "UnauthorizedOperation", "AuthFailure",
				"InvalidClientTokenId", "UnrecognizedClientException", "ExpiredToken", "ExpiredTokenException", "MissingAuthenticationToken",
				"MissingAuthenticationTokenException", "IncompleteSignature", "InvalidSignatureException", "SignatureDoesNotMatch"},
			Class: kind.Denied, Patience: deniedFor, Source: sourceCommon,
		},
		{
			Codes: []string{"OptInRequired"},
			Class: kind.Invalid, Cure: "enable the service or the region for the account", Source: sourceCommon,
		},
		{
			Codes: []string{"InvalidParameterValue", "InvalidParameterCombination", "MissingParameter", "ValidationError", "ValidationException"},
			Class: kind.Invalid, Source: sourceCommon,
		},
		{Statuses: []int{http.StatusTooManyRequests}, Class: kind.Throttled, Source: sourceHTTP},
		{Statuses: []int{http.StatusUnauthorized, http.StatusForbidden}, Class: kind.Denied, Patience: deniedFor, Source: sourceHTTP},
		{Statuses: []int{http.StatusBadRequest, http.StatusNotFound, http.StatusConflict}, Class: kind.Invalid, Source: sourceHTTP},
		{Class: kind.Passing, Patience: serverFault, Source: "Nothing is known, so a write may have taken effect"},
	}}
}

package gcp

import (
	"net/http"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// Busy is how long another operation may hold a resource. It is terraform-provider-google's time-out for a connection.
	Busy = 10 * time.Minute
	// serverFault is how long a service's own failure is waited out.
	serverFault = 2 * time.Minute
	// deniedFor covers credentials that were made just before the run.
	deniedFor = 15 * time.Second

	// RangesRemembered is in the refusal of a connection whose peering was once removed by other means.
	RangesRemembered = "Cannot modify allocated ranges in CreateConnection"

	sourceTerraform = "terraform-provider-google"
	sourceReason    = "The reason's name; not confirmed by a recorded answer"
	sourceRPC       = "The meaning of the code in google.rpc.Code"
	sourceHTTP      = "The meaning of the HTTP status"

	cureQuota = "delete what is not needed, or raise the project's quota"
)

// ErrorTables returns what Google's errors mean. The tables are tried in order,
// because Service Networking passes on Compute Engine's errors.
func ErrorTables() []kind.ErrorTable {
	return []kind.ErrorTable{computeErrors(), serviceNetworkingErrors(), cloudSQLErrors(), commonErrors()}
}

// computeErrors spells a code in two ways where an answer and an operation can both have it.
func computeErrors() kind.ErrorTable {
	return kind.ErrorTable{Service: "Compute Engine", Rows: []kind.ErrorRow{
		// These two come as badRequest.
		{Message: "There is a peering operation in progress", Class: kind.NotYet, Patience: Busy, Source: sourceTerraform},
		{Message: "There is a route operation in progress", Class: kind.NotYet, Patience: Busy, Source: "Reports to " + sourceTerraform},
		{Statuses: []int{http.StatusForbidden}, Message: "per minute", Class: kind.Throttled, Source: sourceTerraform},
		{
			Codes: []string{"rateLimitExceeded", "RATE_LIMIT_EXCEEDED", "userRateLimitExceeded", "RESOURCE_OPERATION_RATE_EXCEEDED"},
			Class: kind.Throttled, Source: sourceReason,
		},
		{Codes: []string{"resourceNotReady", "RESOURCE_NOT_READY", "operationInProgress"}, Class: kind.NotYet, Patience: Busy, Source: sourceTerraform},
		// The next read shows the new labels, or whose resource it is.
		{
			Codes: []string{"conditionNotMet", "CONDITION_NOT_MET", "alreadyExists", "RESOURCE_ALREADY_EXISTS"},
			Class: kind.NotYet, Patience: Busy, Source: sourceReason,
		},
		{
			Codes: []string{"resourceInUseByAnotherResource", "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE", "notFound", "RESOURCE_NOT_FOUND"},
			Class: kind.Blocked, Source: sourceReason,
		},
		{Codes: []string{"quotaExceeded", "QUOTA_EXCEEDED"}, Class: kind.Invalid, Cure: cureQuota, Source: sourceReason},
		{
			Codes: []string{"accessNotConfigured"},
			Class: kind.Denied, Patience: deniedFor, Cure: "enable the API with `gcloud services enable`", Source: sourceReason,
		},
	}}
}

func serviceNetworkingErrors() kind.ErrorTable {
	return kind.ErrorTable{Service: "Service Networking", Rows: []kind.ErrorRow{
		{
			Codes: []string{"FAILED_PRECONDITION"}, Message: RangesRemembered,
			Class: kind.Blocked, Patience: time.Minute, Source: "Google's guide to configuring private services access",
		},
		{
			Codes: []string{"UNAUTHENTICATED"}, Statuses: []int{0},
			Class: kind.NotYet, Patience: Busy, Source: sourceTerraform,
			Cure: "a project's first connection waits for its new service agent, which needs roles/servicenetworking.serviceAgent",
		},
		{Codes: []string{"RESOURCE_EXHAUSTED"}, Statuses: []int{0}, Class: kind.Invalid, Cure: cureQuota, Source: sourceRPC},
		// Above all, a producer that still holds the connection.
		{Codes: []string{"FAILED_PRECONDITION", "failedPrecondition", "NOT_FOUND"}, Class: kind.Blocked, Source: sourceRPC},
		{Codes: []string{"ABORTED", "aborted", "ALREADY_EXISTS"}, Class: kind.NotYet, Patience: Busy, Source: sourceRPC},
		{Codes: []string{"PERMISSION_DENIED"}, Class: kind.Denied, Patience: deniedFor, Source: sourceRPC},
		{Codes: []string{"INVALID_ARGUMENT", "OUT_OF_RANGE", "UNIMPLEMENTED"}, Class: kind.Invalid, Source: sourceRPC},
	}}
}

func cloudSQLErrors() kind.ErrorTable {
	return kind.ErrorTable{Service: "Cloud SQL", Rows: []kind.ErrorRow{
		// The next read shows the new settings, or whose instance it is.
		{Codes: []string{"staleData"}, Class: kind.NotYet, Patience: Busy, Source: "Reports to " + sourceTerraform},
		{Codes: []string{"instanceAlreadyExists"}, Class: kind.NotYet, Patience: Busy, Source: sourceTerraform},
		// An instance takes one operation at a time, and shares that turn with its replicas.
		{Statuses: []int{http.StatusConflict}, Class: kind.NotYet, Patience: Busy, Source: sourceTerraform},
		{Codes: []string{"instanceDoesNotExist"}, Class: kind.Blocked, Source: "Config Connector's recorded answers"},
		{
			Codes: []string{"invalid"}, Message: "instance is not running",
			Class: kind.Blocked, Cure: "start it with activationPolicy: ALWAYS", Source: sourceTerraform,
		},
		{
			Message: "NETWORK_NOT_PEERED",
			Class:   kind.Blocked, Cure: "give the network a Connection to " + Services, Source: "Answers that users have published",
		},
		{
			Codes: []string{"notAuthorized"}, Class: kind.Denied, Patience: deniedFor, Source: "Reports to google-api-go-client",
			Cure: "Cloud SQL has also answered so for an instance that does not exist, which is not taken as proof",
		},
	}}
}

func commonErrors() kind.ErrorTable {
	return kind.ErrorTable{Service: "Any Google service", Rows: []kind.ErrorRow{
		{Statuses: []int{http.StatusTooManyRequests}, Class: kind.Throttled, Source: sourceHTTP},
		{Statuses: []int{http.StatusUnauthorized, http.StatusForbidden}, Class: kind.Denied, Patience: deniedFor, Source: sourceHTTP},
		{Statuses: []int{http.StatusBadRequest}, Class: kind.Invalid, Source: sourceHTTP},
		{Class: kind.Passing, Patience: serverFault, Source: "Nothing is known, so a write may have taken effect"},
	}}
}

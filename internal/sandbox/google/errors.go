package google

import (
	"fmt"
	"net/http"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// problem is an error in an HTTP answer.
type problem struct {
	status          int
	reason, message string
}

func invalid(field, value, why string) *problem {
	return &problem{http.StatusBadRequest, "invalid", fmt.Sprintf("Invalid value for field '%s': '%s'. %s", field, value, why)}
}

func notFound(path string) *problem {
	return &problem{http.StatusNotFound, "notFound", fmt.Sprintf("The resource '%s' was not found", path)}
}

func alreadyExists(path string) *problem {
	return &problem{http.StatusConflict, "alreadyExists", fmt.Sprintf("The resource '%s' already exists", path)}
}

func notReady(path string) *problem {
	return &problem{http.StatusBadRequest, "resourceNotReady", fmt.Sprintf("The resource '%s' is not ready", path)}
}

func usedBy(what, path, user string) string {
	return fmt.Sprintf("The %s resource '%s' is already being used by '%s'", what, path, user)
}

func checkName(name string) *problem {
	if !legalName.MatchString(name) {
		return invalid("resource.name", name, "Must be a match of regex '"+legalName.String()+"'")
	}
	return nil
}

func refused(service string, r sim.Refusal) *problem {
	switch r.Failure {
	case sim.Throttle:
		if service != "compute" {
			return &problem{http.StatusTooManyRequests, "rateLimitExceeded", r.Message}
		}
		return &problem{http.StatusForbidden, "rateLimitExceeded", r.Message}
	case sim.ServerError:
		return &problem{http.StatusServiceUnavailable, "backendError", r.Message}
	case sim.Deny:
		return &problem{http.StatusForbidden, "forbidden", r.Message}
	case sim.BadCredentials, sim.ExpiredCredentials:
		return &problem{http.StatusUnauthorized, "authError", r.Message}
	}
	return &problem{r.Status, r.Code, r.Message}
}

func (p *problem) compute() sim.Response { return p.answer("compute") }
func (p *problem) sql() sim.Response     { return p.answer("sqladmin") }
func (p *problem) rpc() sim.Response     { return p.answer("servicenetworking") }

// answer words the problem: Compute Engine and Cloud SQL give a list of reasons, the newer APIs a status.
func (p *problem) answer(service string) sim.Response {
	type item struct {
		Domain  string `json:"domain"`
		Reason  string `json:"reason"`
		Message string `json:"message"`
	}
	type body struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
		Errors  []item `json:"errors,omitempty"`
		Status  string `json:"status,omitempty"`
	}
	b := body{Code: p.status, Message: p.message}
	switch service {
	case "oauth2":
		return sim.JSON(p.status, map[string]string{"error": p.reason, "error_description": p.message})
	case "compute", "sqladmin":
		b.Errors = []item{{"global", p.reason, p.message}}
	default:
		if b.Status = p.rpcStatus(); p.reason == "badRequest" {
			b.Errors = []item{{"global", p.reason, p.message}}
		}
	}
	return sim.JSON(p.status, map[string]body{"error": b})
}

func (p *problem) rpcStatus() string {
	switch p.reason {
	case "invalid", "parseError", "badRequest":
		return "INVALID_ARGUMENT"
	case "resourceNotReady":
		return "FAILED_PRECONDITION"
	case "authError":
		return "UNAUTHENTICATED"
	case "forbidden":
		return "PERMISSION_DENIED"
	case "notFound":
		return "NOT_FOUND"
	case "rateLimitExceeded":
		return "RESOURCE_EXHAUSTED"
	case "backendError":
		return "UNAVAILABLE"
	}
	return p.reason
}

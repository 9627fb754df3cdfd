package sim

import (
	"errors"
	"fmt"
	"net/http"
)

// Error is an AWS service's answer to a call that it does not carry out.
type Error struct {
	Status        int
	Code, Message string
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Errorf makes an Error.
func Errorf(status int, code, format string, args ...any) error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

// AsError returns the Error in err, or else a bad request with the given code.
func AsError(err error, code string) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Status: http.StatusBadRequest, Code: code, Message: err.Error()}
}

// InJSONProtocol words a refusal as the services of AWS's JSON protocol do. Each has its own code for a failure of its own.
func (r Refusal) InJSONProtocol(serverError string) *Error {
	e := &Error{Status: http.StatusBadRequest, Code: r.Code, Message: r.Message}
	switch r.Failure {
	case Throttle:
		e.Code, e.Message = "ThrottlingException", "Rate exceeded"
	case ServerError:
		e.Status, e.Code = http.StatusInternalServerError, serverError
	case Deny:
		e.Code = "AccessDeniedException"
	case BadCredentials:
		e.Code = "UnrecognizedClientException"
	case ExpiredCredentials:
		e.Code = "ExpiredTokenException"
	default:
		e.Status = r.Status
	}
	return e
}

package protocol

import (
	"cmp"
	"strings"
)

// Problem is a refusal, as an RFC 9457 document. One with a status below 500 must change no business fact.
type Problem struct {
	Type              string `json:"type"`
	Title             string `json:"title"`
	Status            int    `json:"status"`
	Code              string `json:"code"`
	Detail            string `json:"detail"`
	RetryAfterSeconds *int   `json:"retry_after_seconds,omitempty"`

	cause error
}

// Any operation may be refused for these. The status of another code comes from the operation's contract.
var commonStatuses = map[string]int{
	"invalid_request":    400,
	"unauthenticated":    401,
	"role_required":      403,
	"not_found":          404,
	"method_not_allowed": 405,
	"too_large":          413,
	"unavailable":        503,
}

// Refuse makes the error that refuses a call. The code is one of the operation's x-refusals.
func Refuse(code, detail string) *Problem {
	return &Problem{
		Type:   "urn:freezeproof:problem:" + code,
		Title:  strings.ReplaceAll(code, "_", " "),
		Status: commonStatuses[code],
		Code:   code,
		Detail: detail,
	}
}

func unavailable(detail string, cause error) *Problem {
	problem := Refuse("unavailable", detail)
	problem.cause = cause
	return problem
}

func (p *Problem) Error() string { return p.Code + ": " + cmp.Or(p.Detail, p.Title) }

// Unwrap gives the reason why a call got no answer, such as syscall.ECONNREFUSED.
func (p *Problem) Unwrap() error { return p.cause }

// Is compares codes, so that errors.Is(err, ErrNotFound) works.
func (p *Problem) Is(target error) bool {
	other, ok := target.(*Problem)
	return ok && other.Code == p.Code
}

var (
	// ErrNotFound means that the tenant has no such record.
	ErrNotFound = Refuse("not_found", "")
	// ErrUnavailable means that the outcome is unknown.
	ErrUnavailable = Refuse("unavailable", "")
)

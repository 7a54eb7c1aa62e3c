package client

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/memscope/memscope/internal/problem"
)

// The kinds of [*Error], for [errors.Is].
var (
	// ErrInvalid is 400, 413 or 422, or a request that the client refused to send.
	ErrInvalid = errors.New("the request is invalid")
	// ErrUnauthorized is 401: the key is missing or wrong, or the scope does not exist.
	ErrUnauthorized = errors.New("no key opens the scope")
	// ErrForbidden is 403: the role is too low, the key is another user's, or the scope is full.
	ErrForbidden = errors.New("the request is forbidden")
	// ErrNotFound is the data plane's 404.
	ErrNotFound = errors.New("not found")
	// ErrConflict is the data plane's 409: an id has other content or another user, or the scope is hibernating or on hold.
	ErrConflict = errors.New("the request conflicts with what is stored")
	// ErrThrottled is 429: the scope is past its rate, or the server is full. Nothing was done.
	ErrThrottled = errors.New("the scope is past its rate, or the server is full")
	// ErrUnavailable is 502, 503 or 504.
	ErrUnavailable = errors.New("the scope is unavailable")
	// ErrNoConnection says that no whole reply came. A write may have been stored all the same.
	ErrNoConnection = errors.New("no connection")
	// ErrForeignReply says that something else answered, such as a proxy. It may come with one of the other kinds.
	ErrForeignReply = errors.New("the reply is not the data plane's")
)

// Error is a call that failed. One that its context or the timeout ended returns the context's error instead.
type Error struct {
	// Status is the reply's. It is 0 if there was none.
	Status int
	// Detail names the cause.
	Detail string
	// RetryAfter is the pause that the server asked for, if any.
	RetryAfter time.Duration

	cause error
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return e.Detail
	}
	return fmt.Sprintf("the server answered %d %s: %s", e.Status, http.StatusText(e.Status), e.Detail)
}

// Unwrap returns the network's error, if that was the cause.
func (e *Error) Unwrap() error { return e.cause }

// Is reports whether the error is of a kind.
func (e *Error) Is(kind error) bool {
	// A proxy's 404 must not pass for a record that is missing.
	own := !errors.Is(e.cause, ErrForeignReply)
	switch e.Status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return kind == ErrInvalid
	case http.StatusUnauthorized:
		return kind == ErrUnauthorized
	case http.StatusForbidden:
		return kind == ErrForbidden
	case http.StatusNotFound:
		return kind == ErrNotFound && own
	case http.StatusConflict:
		return kind == ErrConflict && own
	case http.StatusTooManyRequests:
		return kind == ErrThrottled
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return kind == ErrUnavailable
	}
	return false
}

func invalid(format string, args ...any) error {
	return &Error{Detail: fmt.Sprintf(format, args...), cause: ErrInvalid}
}

func foreign() *Error {
	return &Error{Detail: ErrForeignReply.Error(), cause: ErrForeignReply}
}

func noConnection(host string, cause error) error {
	return &Error{Detail: fmt.Sprintf("no connection to %s: %v", host, cause), cause: errors.Join(ErrNoConnection, cause)}
}

func cutOff(what string, cause error) error {
	return &Error{Detail: fmt.Sprintf("%s is cut off: %v", what, cause), cause: errors.Join(ErrNoConnection, cause)}
}

// refusal reads a reply other than success.
func refusal(response *http.Response) error {
	read := problem.Read(response)
	failure := &Error{Detail: read.Detail}
	if read.Detail == "" {
		failure = foreign()
	}
	if location, err := response.Location(); err == nil {
		failure.Detail = fmt.Sprintf("it redirects to %s://%s, and redirects are not followed", location.Scheme, location.Host)
	}
	failure.Status, failure.RetryAfter = response.StatusCode, read.RetryAfter
	return failure
}

package httpapi

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
)

const (
	bodyTimeout = time.Minute
	// A record's own JSON sits three levels down: in the body, in a list, in the record.
	maxBodyNesting = memory.MaxNesting + 3
)

// readBody replaces a request's body with one that is known to be JSON within the limits.
// The Content-Type is not looked at, because curl -d sends a wrong one.
func readBody(w http.ResponseWriter, r *http.Request, expected bool) error {
	tooLarge := fault.New(fault.TooLarge, "the body is larger than the limit of 16 MiB")
	if r.ContentLength > memory.MaxRequestBytes {
		return tooLarge
	}
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return fault.New(fault.Malformed, "Content-Encoding %.40q is not supported: send the body as it is", encoding)
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	body, err := io.ReadAll(transform.NewReader(http.MaxBytesReader(w, r.Body, memory.MaxRequestBytes), unicode.BOMOverride(transform.Nop)))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	}
	if err != nil {
		return fault.Wrap(err, fault.Malformed, "the body was cut off, or took more than a minute to arrive")
	}
	_ = control.SetReadDeadline(time.Time{})

	switch body = bytes.TrimSpace(body); {
	case len(body) == 0:
		body = []byte("{}")
	case !expected && string(body) != "{}" && string(body) != "null":
		return fault.New(fault.Invalid, "this route takes no body: its parameters go in the query string")
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	return checkShape(body)
}

// checkShape refuses bad syntax, deep nesting and long batches in one pass, before decoding multiplies their size.
func checkShape(body []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body))
	for {
		if _, err := decoder.ReadToken(); err != nil {
			return fault.New(fault.Malformed, "the body is not valid JSON: %.300s", strings.TrimPrefix(err.Error(), "jsontext: "))
		}
		switch depth := decoder.StackDepth(); {
		case depth == 0 && decoder.InputOffset() < int64(len(body)):
			return fault.New(fault.Malformed, "the body is not valid JSON: there is more after offset %d", decoder.InputOffset())
		case depth == 0:
			return nil
		case depth > maxBodyNesting:
			return fault.New(fault.Invalid, "the body is nested more than %d deep", memory.MaxNesting)
		case depth == 2:
			if kind, length := decoder.StackIndex(depth); kind == '[' && length > memory.MaxBatch {
				return fault.New(fault.TooLarge, "%s has more than the limit of %d items a request",
					fieldName(decoder.StackPointer().Parent()), memory.MaxBatch)
			}
		}
	}
}

// jsonFormat reads names in their exact case and refuses unknown ones, which encoding/json cannot do.
func jsonFormat() huma.Format {
	return huma.Format{
		Marshal: huma.DefaultJSONFormat.Marshal,
		Unmarshal: func(data []byte, into any) error {
			err := json.Unmarshal(data, into, json.RejectUnknownMembers(true))
			if failure, ok := errors.AsType[*json.SemanticError](err); ok {
				return fmt.Errorf("%s: %s", fieldName(failure.JSONPointer), complaint(failure))
			}
			return err
		},
	}
}

// fieldName writes /messages/0/role as messages[0].role.
func fieldName(pointer jsontext.Pointer) string {
	var name strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			fmt.Fprintf(&name, "[%s]", token)
		} else {
			fmt.Fprintf(&name, ".%.60s", token)
		}
	}
	if name.Len() == 0 {
		return "the body"
	}
	return strings.TrimPrefix(name.String(), ".")
}

// complaint words a decoding error without Go's type names.
func complaint(failure *json.SemanticError) string {
	if code, message := fault.Public(failure.Err); code != fault.Internal {
		return message
	}
	switch {
	case errors.Is(failure.Err, json.ErrUnknownName):
		return "unknown field"
	case failure.GoType == reflect.TypeFor[time.Time]():
		return "must be an RFC 3339 time with a zone, such as 2026-01-31T09:30:00Z"
	case failure.GoType == nil:
		return "has the wrong type"
	}
	wanted := map[reflect.Kind]string{
		reflect.String: "a string", reflect.Bool: "true or false", reflect.Int: "a whole number",
		reflect.Float64: "a number", reflect.Slice: "a list", reflect.Struct: "an object",
	}
	return "must be " + wanted[failure.GoType.Kind()]
}

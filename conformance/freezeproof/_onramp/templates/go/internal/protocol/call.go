package protocol

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// It keeps no connections, since net/http may send a request again if one that it kept turns out to be closed.
var transport = &http.Transport{DisableKeepAlives: true}

// Bearer is an option of Call, for a fake service that takes a secret.
func Bearer(secret string) func(http.Header) {
	return func(header http.Header) { header.Set("Authorization", "Bearer "+secret) }
}

// Call calls another module or a fake service, once. Its error is their refusal or, if the outcome is unknown,
// one that matches ErrUnavailable.
func Call[Request, Reply any](
	ctx *Context, op Operation[Request, Reply], request Request, options ...func(http.Header),
) (reply Reply, err error) {
	route, header := ctx.app.contracts.route(op.Path), http.Header{}
	base, timeout := ctx.Config.ServiceURL(route.Tags[0]), time.Duration(ctx.Config.Limits.RemoteTimeoutMS)*time.Millisecond
	if strings.HasPrefix(op.Path, "/v1/") { // A check may hold a call to a peer for as long as it likes.
		base, timeout = os.Getenv("FREEZEPROOF_PEERS_URL"), 0
		Bearer(ctx.serviceToken(ctx.app.contracts.Module, ctx.Config.IdentityKey))(header)
	}
	for _, option := range options {
		option(header)
	}
	input, err := route.input.render(request)
	if err != nil {
		return reply, err
	}
	target := base + op.Path
	if route.method == http.MethodGet {
		target, input = target+"?"+queryOf(input.(object)), nil
	}
	status, body, err := exchange(route.method, target, input, header, timeout)
	if err == nil && status != http.StatusOK {
		if refusal := new(Problem); json.Unmarshal(body, refusal) == nil && refusal.Code != "" && refusal.Status >= 400 {
			return reply, refusal
		}
	} else if err == nil {
		if err = readReply(route, body, &reply); err == nil {
			return reply, nil
		}
	}
	return reply, unavailable(route.ID+" gave no usable answer", err)
}

func readReply(route route, body []byte, into any) error {
	value, err := parseBody(body)
	if err == nil {
		value, err = route.reply.accept(value)
	}
	if err != nil {
		return err
	}
	return convert(value, into)
}

func queryOf(fields object) string {
	query := url.Values{}
	for name, value := range fields {
		if text, ok := value.(string); ok {
			query.Set(name, text)
		} else {
			query.Set(name, string(must(json.Marshal(value))))
		}
	}
	return query.Encode()
}

// exchange sends one request, with a JSON body unless that is nil. A timeout of 0 is none.
func exchange(method, target string, body any, header http.Header, timeout time.Duration) (int, []byte, error) {
	var content []byte
	if body != nil {
		content = must(json.Marshal(body))
		header.Set("Content-Type", "application/json")
	}
	request, err := http.NewRequest(method, target, bytes.NewReader(content))
	if err != nil {
		return 0, nil, err
	}
	request.Header = header
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Transport: transport, Timeout: timeout, CheckRedirect: stay}).Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	content, err = io.ReadAll(response.Body)
	return response.StatusCode, content, err
}

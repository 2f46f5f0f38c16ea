package protocol

import (
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const audience = "freezeproof"

// Identity says who is calling. It comes from the token, and never from a body.
type Identity struct {
	Tenant    string   `json:"tenant"`
	Principal string   `json:"sub"`
	Roles     []string `json:"roles"`
	// Actor is, in a service token, the module that acts for the principal.
	Actor struct {
		Name string `json:"sub"`
	} `json:"act"`
}

var (
	nameSchema   = object{"type": "string", "minLength": 1, "maxLength": 200, "pattern": `^[^\x00]*$`}
	claimsSchema = newDocument(object{
		"type":     "object",
		"required": []any{"tenant", "sub"},
		"properties": object{
			"tenant": nameSchema,
			"sub":    nameSchema,
			"roles":  object{"type": "array", "items": object{"type": "string"}},
			"act":    object{"type": "object", "properties": object{"sub": nameSchema}},
		},
	}).shape("#")
)

// authenticate verifies an Authorization header. Expiry is judged by real time, never by the test clock.
func authenticate(header, key string) (identity Identity, err error) {
	scheme, token, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "bearer") {
		return identity, Refuse("unauthenticated", "send the header Authorization: Bearer <token>")
	}
	claims := jwt.MapClaims{}
	_, err = jwt.ParseWithClaims(token, claims, func(*jwt.Token) (any, error) { return []byte(key), nil },
		jwt.WithValidMethods([]string{"HS256"}), jwt.WithAudience(audience),
		jwt.WithExpirationRequired(), jwt.WithIssuedAt())
	if err == nil {
		_, err = claimsSchema.accept(object(claims))
	}
	if err == nil {
		err = convert(claims, &identity)
	}
	if err != nil {
		return identity, Refuse("unauthenticated", err.Error())
	}
	return identity, nil
}

// serviceToken lets a module act for the principal. Work outlives its caller's token, so that is never passed on.
func (identity Identity) serviceToken(module, key string) string {
	return must(jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{
		"aud":    audience,
		"exp":    time.Now().Add(24 * time.Hour).Unix(),
		"tenant": identity.Tenant,
		"sub":    identity.Principal,
		"roles":  []string{"service"},
		"act":    object{"sub": module},
	}).SignedString([]byte(key)))
}

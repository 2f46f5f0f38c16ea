// A backend for Freezeproof. All of it is yours to change; begin with operations.go.
package main

import (
	"embed"
	"log"

	"backend/internal/protocol"
)

//go:embed contracts/*.json contracts/schemas/Config.json
var contracts embed.FS

func main() {
	app := protocol.NewApp(contracts, "1") // The second argument names this build.
	register(app)
	log.Fatal(app.Run())
}

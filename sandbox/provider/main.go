// Pulumi's Kubernetes provider, for machines that cannot download it.
// Upstream's own main cannot be built with `go install`: its go.mod has a replace and it embeds generated files.
package main

import (
	_ "embed"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
)

// Copied from the upstream module at build time.
//
//go:embed schema.json
var schema []byte

// Set by the linker.
var version string

func main() {
	provider.Serve("kubernetes", version, schema, nil)
}

// Package owner times the built binary's commands, from launch to exit.
package owner

import (
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"radio-dm-gateway/internal/control"
	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/hermesconfig"
	"radio-dm-gateway/internal/install"
	"radio-dm-gateway/internal/link"
	"radio-dm-gateway/internal/sim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func BenchmarkBesideAGateway(b *testing.B) {
	binary := must(filepath.Abs("../../bin/radio-dm-gateway"))
	for _, nodes := range []int{30, 3000} {
		mesh := must(sim.New(sim.Options{Nodes: nodes}))
		home := hermesconfig.Home(b.TempDir())
		config := fmt.Sprintf("plugins: {enabled: [radio-dm-gateway]}\nplatforms: {radio-dm-gateway: {extra: {url: %q, allowed_nodes: [%q]}}}\n",
			must(mesh.Base.Listen()), mesh.People[0].ID)
		must(0, os.WriteFile(home.ConfigPath(), []byte(config), 0o600))
		running := must(gateway.Start(b.Context(), gateway.Options{
			System:  gateway.System{Dial: link.Dial, Listen: control.Listen, Log: slog.New(slog.DiscardHandler)},
			Command: "serve", DataDir: home.DataDir(), Settings: must(must(install.Hermes(home).Read()).Settings(nil)),
		}))
		for _, command := range []string{"status", "doctor"} {
			b.Run(fmt.Sprintf("%s/%d nodes", command, nodes), func(b *testing.B) {
				var times []time.Duration
				for b.Loop() {
					run, start := exec.Command(binary, command), time.Now()
					run.Env = append(os.Environ(), "HERMES_HOME="+string(home))
					if printed, err := run.CombinedOutput(); err != nil {
						b.Fatalf("%v: %s", err, printed)
					}
					times = append(times, time.Since(start))
				}
				b.ReportMetric(slices.Max(times).Seconds()*1000, "slowest-ms")
			})
		}
		// A second client would have cost the gateway its link.
		if state, known := running.Link.State(), len(running.Rules.RadioNodes()); !state.Up || state.Reconnects > 0 || known < nodes {
			b.Fatalf("the link is %+v, with %d nodes", state, known)
		}
		running.Close()
		mesh.Close()
	}
}

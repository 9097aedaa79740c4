package control

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"radio-dm-gateway/rpc"
)

func TestTheSocketAnswersOnAnyPathAndLeavesNothing(t *testing.T) {
	for name, below := range map[string]string{"short": "", "long": strings.Repeat("deep/", 60)} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), below)
			path := filepath.Join(dir, socketName)
			if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, []byte("stale"), 0o600)); err != nil {
				t.Fatal(err)
			}
			if _, err := Dial(t.Context(), dir); !errors.Is(err, ErrNoGateway) {
				t.Fatal(err)
			}
			listener, err := Listen(dir)
			if err != nil {
				t.Fatal(err)
			}
			if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
				t.Error(info, err)
			}
			ctx, stop := context.WithCancel(t.Context())
			stopped := make(chan struct{})
			go func() {
				defer close(stopped)
				Serve(ctx, listener, rpc.Methods{"hello": rpc.Quick(func(context.Context, rpc.Empty) (string, error) { return "hi", nil })}, slog.Default())
			}()

			conn, err := Dial(ctx, dir)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := rpc.Call[string](ctx, conn, "hello", rpc.Empty{}); got != "hi" {
				t.Error(got, err)
			}
			stop() // A client that stays must not hold the gateway up.
			<-stopped
			<-conn.Done()
			if left, _ := os.ReadDir(dir); len(left) > 0 {
				t.Error(left)
			}
		})
	}
}

package endurance_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"

	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/serve"
	"radio-dm-gateway/rpc"
)

// virtual is all of `serve` but its process, so that it can run in virtual time.
type virtual struct {
	*rpc.Client
	waiting   chan rpc.Message
	unplugged atomic.Bool
	stop      func()
}

func (s *site) serve() *virtual {
	v, exited := &virtual{waiting: make(chan rpc.Message, 1)}, make(chan struct{})
	s.settings["url"] = s.urlAt("simulated")
	near, far := net.Pipe()
	go func() {
		defer close(exited)
		serve.Run(context.Background(), far, gateway.System{
			Getenv: func(string) string { return "" },
			Log:    slog.New(slog.NewTextHandler(s, nil)),
			Dial: func(context.Context, link.Endpoint) (io.ReadWriteCloser, error) {
				if v.unplugged.Load() {
					return nil, errors.New("unplugged")
				}
				return s.mesh.Base.Connect(), nil
			},
		})
	}()
	v.Client = rpc.Attach(near, s.host(v.waiting))
	v.stop = sync.OnceFunc(func() { _ = v.Close(); <-exited })
	s.Cleanup(v.stop)
	return v
}

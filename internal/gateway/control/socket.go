// Package control is the owner-only socket in the data folder, over which
// commands run by hand reach a running gateway.
package control

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"radio-dm-gateway/rpc"
)

const (
	socketName = "control.sock"
	// maxAddress is the longest socket path on macOS; other systems allow four bytes more.
	maxAddress = 103
)

// Listen opens the socket in dir. The caller holds the folder, so a socket that
// is already there is stale.
func Listen(dir string) (net.Listener, error) {
	path := filepath.Join(dir, socketName)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	socket, err := atSocket(dir, func(address string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: address})
	})
	if err != nil {
		return nil, err
	}
	socket.SetUnlinkOnClose(false) // Its address may have been a link that is gone.
	listener := removingListener{socket, path}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

type removingListener struct {
	net.Listener
	path string
}

func (l removingListener) Close() error { return errors.Join(l.Listener.Close(), os.Remove(l.path)) }

// atSocket calls use with an address of dir's socket. A path too long for an
// address is reached through a private link that lasts only for the call.
func atSocket[T any](dir string, use func(address string) (T, error)) (none T, _ error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return none, err
	}
	if path := filepath.Join(dir, socketName); len(path) <= maxAddress {
		return use(path)
	}
	short, err := os.MkdirTemp("/tmp", "radio-dm-gateway-") // TMPDIR may itself be too long.
	if err == nil {
		defer os.RemoveAll(short)
		err = os.Symlink(dir, filepath.Join(short, "data"))
	}
	if err != nil {
		return none, fmt.Errorf("%s is too long a path for a socket, and no link to it can be made: %w", dir, err)
	}
	return use(filepath.Join(short, "data", socketName))
}

// Serve answers methods on listener until ctx ends. It returns once the
// listener and every connection are closed.
func Serve(ctx context.Context, listener net.Listener, methods rpc.Methods, log *slog.Logger) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		<-ctx.Done()
		_ = listener.Close()
	})
	for ctx.Err() == nil {
		socket, err := listener.Accept()
		if err != nil { // Closed, or out of descriptors for now.
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
			continue
		}
		running.Go(func() {
			conn := rpc.Open(socket, methods, log)
			defer conn.Close()
			select {
			case <-ctx.Done():
			case <-conn.Done():
			}
		})
	}
}

// Dial connects to the gateway that serves dir.
func Dial(ctx context.Context, dir string) (*rpc.Conn, error) {
	socket, err := atSocket(dir, func(address string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", address)
	})
	if err != nil {
		return nil, fmt.Errorf("%w for %s: %w", ErrNoGateway, dir, err)
	}
	return rpc.Open(socket, nil, slog.New(slog.DiscardHandler)), nil
}

// ErrNoGateway says that nothing answers on a folder's socket.
var ErrNoGateway = errors.New("no gateway is running")

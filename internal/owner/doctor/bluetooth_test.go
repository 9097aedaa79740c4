package doctor

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/ble"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/owner/ownertest"
	"radio-dm-gateway/internal/sim"
)

func TestABluetoothFaultIsNamedWithOrWithoutARunningGateway(t *testing.T) {
	r := ownertest.New(t, sim.Options{})
	r.Configure()
	var lost atomic.Bool
	dial := r.System.Dial
	r.System.Dial = func(ctx context.Context, endpoint link.Endpoint) (io.ReadWriteCloser, error) {
		if lost.Load() {
			return nil, fmt.Errorf("%w (and what BlueZ said)", ble.ErrBondLost)
		}
		return dial(ctx, endpoint)
	}
	lost.Store(true)
	expect(r, "fault bluetooth-bond-lost")

	lost.Store(false)
	r.System.Listen = control.Listen
	running, err := gateway.Start(r.Context(), gateway.Options{System: r.System, Command: "serve", DataDir: r.Home.DataDir(), Settings: r.Settings()})
	r.Must(err)
	defer running.Close()
	lost.Store(true)
	r.Mesh.Base.DropClient()
	for start := time.Now(); running.Link.State().Fault == nil && time.Since(start) < 5*time.Second; time.Sleep(time.Millisecond) {
		running.Link.Pause(0)
	}
	if found := codes(examine(r)); !slices.Contains(found, "fault bluetooth-bond-lost") || slices.Contains(found, "fault link-down") {
		t.Error(found)
	}
}

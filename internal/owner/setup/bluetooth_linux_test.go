package setup

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"radio-dm-gateway/internal/gateway/ble"
	"radio-dm-gateway/internal/gateway/ble/bletest"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/owner/ownertest"
	"radio-dm-gateway/internal/sim"
)

func TestABluetoothRadioIsFoundPairedAndSavedByItsAddress(t *testing.T) {
	t.Parallel()
	r := ownertest.New(t, sim.Options{Radio: "meshcore"})
	standIn := bletest.Start(t)
	roof := standIn.Add(&bletest.Radio{Address: "C0:11:22:33:44:55", Name: "Roof\x1b[2J", MeshCore: true, PIN: 42424, Firmware: r.Mesh.Base.Connect})
	run := func(answers Answers, typed ...string) error {
		m := machine(r, typed...)
		m.BlueZ.Bus = standIn.Bus
		m.System.Dial = func(ctx context.Context, endpoint link.Endpoint) (io.ReadWriteCloser, error) {
			return m.BlueZ.Dial(ctx, endpoint.Driver, endpoint.Address)
		}
		answers.Confirmed, answers.Approvals, answers.Notices = new(true), new(false), new(false)
		answers.Position, answers.Share = new(false), "off"
		return Run(r.Context(), m, answers)
	}
	const url = "meshcore+ble://C0:11:22:33:44:55"
	if err := run(Answers{URL: url}); !errors.Is(err, ble.ErrNotPaired) {
		t.Fatalf("with no terminal: %v", err)
	}

	r.Must(run(Answers{}, "b", "3", "123456", "3", "secret", "042 424"))
	r.Shown(`(?s)3\. meshcore\+ble://C0:11:22:33:44:55  Roof.*Anyone in Bluetooth range.*did not accept that PIN.*six digits.*Found `)
	if shown := r.Screen() + r.Config(); r.Settings().Endpoint.String() != url || strings.Contains(shown, "42424") || strings.Contains(shown, "\x1b") {
		t.Fatal(shown)
	}

	standIn.Change(func() { roof.Name, roof.Forgot = "Roof", true })
	r.Must(run(Answers{URL: "meshcore+ble://roof"}, "y", "042424"))
	if r.Settings().Endpoint.String() != url {
		t.Error(r.Config())
	}
}

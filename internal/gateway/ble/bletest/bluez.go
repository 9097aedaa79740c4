// Package bletest is a stand-in for BlueZ on a private D-Bus, with radios in its range.
package bletest

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/godbus/dbus/v5"
)

const (
	adapterPath dbus.ObjectPath = "/org/bluez/hci0"

	adapterIface        = "org.bluez.Adapter1"
	deviceIface         = "org.bluez.Device1"
	characteristicIface = "org.bluez.GattCharacteristic1"
)

const busConfig = `<busconfig><listen>unix:dir=%s</listen><auth>EXTERNAL</auth>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`

type properties = map[string]any

// BlueZ is the service, with one adapter. Set its fields, and its radios', inside Change.
type BlueZ struct {
	// Bus is the address of the private bus.
	Bus string
	// Blocked keeps the adapter from being switched on, and Forbidden refuses every caller.
	NoAdapter, Blocked, Forbidden bool

	t           testing.TB
	mu          sync.Mutex
	conn        *dbus.Conn
	off         bool
	discovering bool
	agent       dbus.BusObject
	radios      []*Radio
}

// Start runs a bus and the service until the test ends.
func Start(t testing.TB) *BlueZ {
	t.Helper()
	if _, err := exec.LookPath("dbus-daemon"); err != nil {
		t.Skip("Bluetooth is tested only where dbus-daemon is on the path; .ci/run installs it")
	}
	dir, err := os.MkdirTemp("", "bus") //nolint:usetesting // A test's own folder has too long a name for a socket.
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	config := filepath.Join(dir, "bus.conf")
	must(t, os.WriteFile(config, fmt.Appendf(nil, busConfig, dir), 0o600))
	daemon := exec.CommandContext(t.Context(), "dbus-daemon", "--nofork", "--print-address", "--config-file="+config)
	out, err := daemon.StdoutPipe()
	must(t, errors.Join(err, daemon.Start()))
	t.Cleanup(func() { _ = daemon.Wait() })
	address, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	z := &BlueZ{Bus: strings.TrimSpace(address), t: t}
	z.Run()
	t.Cleanup(z.Crash)
	return z
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Run starts the service again after Crash. Bonds outlast that.
func (z *BlueZ) Run() {
	conn, err := dbus.Connect(z.Bus)
	must(z.t, err)
	z.Change(func() { z.conn = conn })
	must(z.t, conn.ExportMethodTable(map[string]any{"GetManagedObjects": z.objects}, "/", "org.freedesktop.DBus.ObjectManager"))
	for iface, methods := range map[string]map[string]any{
		"org.freedesktop.DBus.Properties": {"Get": z.getPowered, "Set": z.setPowered},
		"org.bluez.AgentManager1":         {"RegisterAgent": z.registerAgent},
		adapterIface: {
			"SetDiscoveryFilter": func(map[string]dbus.Variant) *dbus.Error { return nil },
			"StartDiscovery":     func() *dbus.Error { return z.discover(true) },
			"StopDiscovery":      func() *dbus.Error { return z.discover(false) },
			"RemoveDevice":       func(path dbus.ObjectPath) *dbus.Error { return z.with(path, (*Radio).remove) },
		},
		deviceIface: {
			"Connect":    func(m dbus.Message) *dbus.Error { return z.with(pathOf(m), (*Radio).connect) },
			"Disconnect": func(m dbus.Message) *dbus.Error { return z.with(pathOf(m), (*Radio).disconnect) },
			"Pair":       func(m dbus.Message) *dbus.Error { return z.with(pathOf(m), (*Radio).pair) },
		},
		characteristicIface: {"StartNotify": z.startNotify, "ReadValue": z.readValue, "WriteValue": z.writeValue},
	} {
		must(z.t, conn.ExportSubtreeMethodTable(methods, "/org/bluez", iface))
	}
	_, err = conn.RequestName("org.bluez", 0)
	must(z.t, err)
}

// Crash ends the service without a word to its clients.
func (z *BlueZ) Crash() {
	z.Change(func() {
		_, _ = z.conn.ReleaseName("org.bluez") // so that the name is free on return
		_ = z.conn.Close()
		z.dropAll()
	})
}

// Change runs f while the service does nothing else.
func (z *BlueZ) Change(f func()) {
	z.mu.Lock()
	defer z.mu.Unlock()
	f()
}

// SwitchOff switches the adapter off. Call it inside Change.
func (z *BlueZ) SwitchOff() {
	z.off = true
	z.dropAll()
	z.emit(adapterPath, adapterIface, "Powered", false)
}

func (z *BlueZ) dropAll() {
	for _, r := range z.radios {
		r.Drop()
	}
}

func (z *BlueZ) emit(path dbus.ObjectPath, iface, name string, value any) {
	_ = z.conn.Emit(path, "org.freedesktop.DBus.Properties.PropertiesChanged", iface, properties{name: value}, []string{})
}

func failure(name, text string) *dbus.Error {
	return dbus.NewError("org.bluez.Error."+name, []any{text})
}

func pathOf(m dbus.Message) dbus.ObjectPath {
	return m.Headers[dbus.FieldPath].Value().(dbus.ObjectPath)
}

func (z *BlueZ) with(path dbus.ObjectPath, do func(*Radio) *dbus.Error) *dbus.Error {
	z.mu.Lock()
	defer z.mu.Unlock()
	i := slices.IndexFunc(z.radios, func(r *Radio) bool { return strings.HasPrefix(string(path), string(r.Path())) })
	if i < 0 {
		return failure("DoesNotExist", "Does Not Exist")
	}
	return do(z.radios[i])
}

func (z *BlueZ) objects() (map[dbus.ObjectPath]map[string]properties, *dbus.Error) {
	z.mu.Lock()
	defer z.mu.Unlock()
	if z.Forbidden {
		return nil, dbus.NewError("org.freedesktop.DBus.Error.AccessDenied", nil)
	}
	all := map[dbus.ObjectPath]map[string]properties{}
	if !z.NoAdapter {
		all[adapterPath] = map[string]properties{adapterIface: {"Powered": !z.off}}
		for _, r := range z.radios {
			r.describe(all)
		}
	}
	return all, nil
}

func (z *BlueZ) getPowered(_, _ string) (on dbus.Variant, _ *dbus.Error) {
	z.Change(func() { on = dbus.MakeVariant(!z.off) })
	return on, nil
}

func (z *BlueZ) setPowered(_, _ string, on dbus.Variant) (err *dbus.Error) {
	z.Change(func() {
		if z.Blocked {
			err = failure("Failed", "Blocked through rfkill")
		} else {
			z.off = on.Value() != true
		}
	})
	return err
}

func (z *BlueZ) discover(on bool) *dbus.Error {
	z.Change(func() { z.discovering = on })
	return nil
}

func (z *BlueZ) registerAgent(sender dbus.Sender, path dbus.ObjectPath, _ string) *dbus.Error {
	z.Change(func() { z.agent = z.conn.Object(string(sender), path) })
	return nil
}

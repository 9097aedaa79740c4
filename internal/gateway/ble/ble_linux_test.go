package ble

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"radio-dm-gateway/internal/gateway/ble/bletest"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshcore"
	"radio-dm-gateway/meshtastic"
	"radio-dm-gateway/radio"
)

const (
	address, otherAddress = "C0:11:22:33:44:55", "C0:00:00:00:00:01"
	name                  = "Roof_4455"
	pin                   = 42424
)

// rig is a machine that is paired with a simulated radio.
type rig struct {
	*testing.T
	BlueZ
	driver  radio.Driver
	mesh    *sim.Mesh
	standIn *bletest.BlueZ
	radio   *bletest.Radio
}

func newRig(t *testing.T, driver radio.Driver) *rig {
	t.Parallel()
	mesh, err := sim.New(sim.Options{Radio: strings.ToLower(driver.Name)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(mesh.Close)
	r := &rig{T: t, driver: driver, mesh: mesh, standIn: bletest.Start(t)}
	r.Bus, r.radio = r.standIn.Bus, r.add(address, name, true)
	return r
}

func (r *rig) add(address, name string, bonded bool) *bletest.Radio {
	return r.standIn.Add(&bletest.Radio{Address: address, Name: name, MeshCore: r.driver.Name == meshcore.Driver.Name, PIN: pin, Bonded: bonded, Firmware: r.mesh.Base.Connect})
}

func (r *rig) is(err, want error) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Fatalf("got %v, want %v", err, want)
	}
}

func (r *rig) dial(target string) (io.ReadWriteCloser, error) {
	stream, err := r.Dial(r.Context(), r.driver, target)
	if err == nil {
		r.Cleanup(func() { _ = stream.Close() })
	}
	return stream, err
}

func (r *rig) open() radio.Conn {
	r.Helper()
	stream, err := r.dial(address)
	r.is(err, nil)
	conn, err := r.driver.Open(r.Context(), radio.Intact{ReadWriteCloser: stream})
	r.is(err, nil)
	return conn
}

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	for start, held := time.Now(), false; !held; time.Sleep(time.Millisecond) {
		if r.standIn.Change(func() { held = holds() }); !held && time.Since(start) > 5*time.Second {
			r.Fatal("never happened: " + what)
		}
	}
}

func (r *rig) nextMessage(conn radio.Conn) radio.Message {
	r.Helper()
	defer time.AfterFunc(10*time.Second, func() { _ = conn.Close() }).Stop()
	for event := range conn.Events() {
		if message, is := event.(radio.Message); is {
			return message
		}
	}
	r.Fatalf("no message arrived: %v", conn.Err())
	return radio.Message{}
}

func (r *rig) pair(target string, typed uint32) (string, error) {
	return r.Pair(r.Context(), Pairing{Driver: r.driver, Target: target, PIN: func(context.Context) (uint32, error) { return typed, nil }})
}

func TestEachUpsetEndsTheSessionIsNamedAndMends(t *testing.T) {
	for upset, story := range map[string]struct {
		happen, pass func(*rig)
		want         error
	}{
		"out of range, or a phone has it": {
			func(r *rig) { r.standIn.Change(func() { r.radio.Silent = true; r.radio.Drop() }) },
			func(r *rig) { r.standIn.Change(func() { r.radio.Silent = false }) }, ErrOutOfReach,
		},
		"BlueZ restarts": {func(r *rig) { r.standIn.Crash() }, func(r *rig) { r.standIn.Run() }, ErrNoBlueZ},
		"flight mode": {
			func(r *rig) { r.standIn.Change(func() { r.standIn.Blocked = true; r.standIn.SwitchOff() }) },
			func(r *rig) { r.standIn.Change(func() { r.standIn.Blocked = false }) }, ErrOff,
		},
		"the adapter is unplugged": {
			func(r *rig) { r.standIn.Change(func() { r.standIn.NoAdapter = true; r.standIn.SwitchOff() }) },
			func(r *rig) { r.standIn.Change(func() { r.standIn.NoAdapter = false }) }, ErrNoAdapter,
		},
		"the radio forgets the bond": {
			func(r *rig) { r.standIn.Change(func() { r.radio.Forgot = true; r.radio.Drop() }) },
			func(r *rig) { _, err := r.pair(address, pin); r.is(err, nil) }, ErrBondLost,
		},
		"the machine forgets the bond": {
			func(r *rig) { r.standIn.Change(func() { r.radio.Bonded = false; r.radio.Drop() }) },
			func(r *rig) { _, err := r.pair(name, pin); r.is(err, nil) }, ErrNotPaired,
		},
	} {
		for _, driver := range []radio.Driver{meshtastic.Driver, meshcore.Driver} {
			t.Run(upset+"/"+driver.Name, func(t *testing.T) {
				r := newRig(t, driver)
				conn := r.open()
				story.happen(r)
				r.eventually("the session ends", func() bool { return conn.Err() != nil })
				_, err := r.dial(address)
				r.is(err, story.want)

				const text = "meanwhile"
				r.mesh.People[0].Say(text)
				story.pass(r)
				if message := r.nextMessage(r.open()); message.Text != text {
					t.Errorf("got %+v", message)
				}
			})
		}
	}
}

func TestOtherFaultsAreNamed(t *testing.T) {
	for want, arrange := range map[*Fault]func(*rig){
		ErrForbidden:   func(r *rig) { r.standIn.Forbidden = true },
		ErrWrongDevice: func(r *rig) { r.radio.MeshCore = false },
		ErrSmallMTU:    func(r *rig) { r.radio.MTU = 23 },
		ErrNoBlueZ:     func(r *rig) { r.Bus = "unix:path=" + filepath.Join(r.TempDir(), "none") },
	} {
		t.Run(want.Code, func(t *testing.T) {
			r := newRig(t, meshcore.Driver)
			r.standIn.Change(func() { arrange(r) })
			_, err := r.dial(address)
			r.is(err, want)
			r.eventually("the radio is let go", func() bool { return !r.radio.Connected() })
		})
	}
}

func TestAConnectThatTakesTooLongIsWithdrawn(t *testing.T) {
	r := newRig(t, meshtastic.Driver)
	r.standIn.Change(func() { r.radio.Silent, r.radio.Waits = true, true })
	ctx, cancel := context.WithTimeout(r.Context(), time.Second)
	defer cancel()
	_, err := r.Dial(ctx, r.driver, address)
	r.is(err, ErrOutOfReach)
	r.eventually("the request is withdrawn", func() bool { return !r.radio.Pending })
}

func TestATextThatTheRadioCutToFitANotificationIsNotProved(t *testing.T) {
	for size, want := range map[int]radio.Proof{156: radio.Proved, 160: radio.Damaged} {
		t.Run(strconv.Itoa(size), func(t *testing.T) {
			r := newRig(t, meshcore.Driver)
			r.standIn.Change(func() { r.radio.MTU = 176 })
			conn := r.open()
			r.mesh.People[0].Say(strings.Repeat("x", size))
			if message := r.nextMessage(conn); message.Proof != want {
				t.Errorf("got %+v", message)
			}
		})
	}
}

func TestABusThatHangsIsGivenUpOn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", path)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := (BlueZ{Bus: "unix:path=" + path}).Dial(ctx, meshtastic.Driver, address); !errors.Is(err, ErrNoBlueZ) {
		t.Error(err)
	}
}

func TestAConnectionIsLeftToItsProgramAndTakenFromADeadOne(t *testing.T) {
	r := newRig(t, meshtastic.Driver)
	first := r.open()
	_, err := r.dial(address)
	r.is(err, ErrBusy)
	r.is(first.Probe(r.Context()), nil)

	r.standIn.Change(func() { r.radio.Notifying = false })
	r.is(r.open().Close(), nil)
	r.eventually("a second connection comes and goes", func() bool { return r.radio.Connections == 2 && !r.radio.Connected() })
}

func TestACopiedNameIsNeverConnectedTo(t *testing.T) {
	r := newRig(t, meshtastic.Driver)
	copied := r.add(otherAddress, name, false)
	stream, err := r.dial(strings.ToLower(name))
	r.is(err, nil)
	r.is(stream.Close(), nil)
	_, err = r.dial(otherAddress)
	r.is(err, ErrNotPaired)
	r.eventually("the radio is let go", func() bool { return !r.radio.Connected() })
	_, err = r.pair(name, pin)
	r.is(err, ErrAmbiguous)

	// Nor is it if it has a bond for some other purpose, even under a name that looks like the radio's address.
	r.standIn.Change(func() { copied.Bonded = true })
	_, err = r.dial(name)
	r.is(err, ErrAmbiguous)
	r.standIn.Change(func() { copied.Name, r.radio.Bonded = address, false })
	_, err = r.dial(address)
	r.is(err, ErrNotPaired)
	r.eventually("the copy was left alone", func() bool { return copied.Connections == 0 })
}

func TestOnlyTheRightPINMakesABond(t *testing.T) {
	r := newRig(t, meshcore.Driver)
	r.standIn.Change(func() { r.radio.Silent = true })
	_, err := r.pair(address, pin)
	r.is(err, ErrOutOfReach)
	r.eventually("the old bond stays", func() bool { return r.radio.Bonded })

	r.standIn.Change(func() { r.radio.Silent = false })
	_, err = r.pair(address, pin+1)
	r.is(err, ErrWrongPIN)
	if strings.Contains(err.Error(), "4242") {
		t.Errorf("the PIN is in %q", err)
	}
	_, err = r.Pair(r.Context(), Pairing{Driver: r.driver, Target: name, PIN: func(context.Context) (uint32, error) { return 0, io.EOF }})
	r.is(err, io.EOF)

	r.standIn.Change(func() { r.radio.PIN = 0 })
	_, err = r.pair(name, pin)
	r.is(err, ErrNoPIN)
	r.eventually("that bond is removed", func() bool { return !r.radio.Bonded })
}

func TestOnlyBlueZCanSpeakForTheRadio(t *testing.T) {
	r := newRig(t, meshcore.Driver)
	dialed, err := r.dial(address)
	r.is(err, nil)
	other, err := dbus.Connect(r.Bus)
	r.is(err, nil)
	defer other.Close()
	body := []any{characteristicIface, properties{"Value": dbus.MakeVariant([]byte("not the radio's"))}, []string{}}
	other.Send(&dbus.Message{Type: dbus.TypeSignal, Body: body, Headers: map[dbus.HeaderField]dbus.Variant{
		dbus.FieldDestination: dbus.MakeVariant(dialed.(*stream).bus.Names()[0]),
		dbus.FieldPath:        dbus.MakeVariant(r.radio.Path() + bletest.NotifyPath),
		dbus.FieldInterface:   dbus.MakeVariant(propertiesIface),
		dbus.FieldMember:      dbus.MakeVariant("PropertiesChanged"),
		dbus.FieldSignature:   dbus.MakeVariant(dbus.SignatureOf(body...)),
	}}, nil)
	r.is(other.BusObject().Call(busName+".GetId", 0).Err, nil) // The signal has been passed on by now.

	const getClock, clock = 5, 9
	_, err = dialed.Write([]byte{'<', 1, 0, getClock})
	r.is(err, nil)
	if _, value, err := bletest.ReadFrame(dialed, true); err != nil || value[0] != clock {
		t.Errorf("the first frame is %q (%v)", value, err)
	}
}

func FuzzFramesAreCutAlikeHoweverTheyAreWritten(f *testing.F) {
	f.Add([]byte("\x94\xc3\x00\x01<"), []byte(""), uint8(0))
	f.Add([]byte("one"), bytes.Repeat([]byte{0x94}, 300), uint8(7))
	f.Fuzz(func(t *testing.T, first, second []byte, size uint8) {
		want := [][]byte{first[:min(len(first), 512)], second[:min(len(second), 512)]}
		for _, p := range profiles {
			p.fromRadio = p.toRadio
			var got [][]byte
			var pending []byte
			for piece := range slices.Chunk(slices.Concat([]byte("\xc3\xc3"), p.frame(want[0]), p.frame(want[1])), 1+int(size)) {
				pending = append(pending, piece...)
				for found := true; found; {
					var value []byte
					if value, pending, found = p.cut(pending); found {
						got = append(got, value)
					}
				}
			}
			if !slices.EqualFunc(got, want, bytes.Equal) {
				t.Errorf("%s: got %q, want %q", p.driver.Name, got, want)
			}
		}
	})
}

package bletest

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

// The UUIDs are each family's service, then its characteristics: write, notify and read.
var (
	meshtasticUUIDs = []string{"6ba1b218-15a8-461f-9fa8-5dcae273eafd", "f75c76d2-129e-4dad-a1dd-7866124401e7", "ed9da18c-a800-4f66-a670-aa7547e34453", "2c55e69e-4993-11ed-b878-0242ac120002"}
	meshCoreUUIDs   = []string{"6e400001-b5a3-f393-e0a9-e50e24dcca9e", "6e400002-b5a3-f393-e0a9-e50e24dcca9e", "6e400003-b5a3-f393-e0a9-e50e24dcca9e"}
)

// The characteristics' paths below a device's.
const (
	writePath  = "/service0010/char0011"
	NotifyPath = "/service0010/char0013"
	readPath   = "/service0010/char0016"
)

// Radio is a device near the adapter.
type Radio struct {
	Address, Name string
	MeshCore      bool
	// Firmware opens a stream to what is behind the Bluetooth chip, which speaks as it does over TCP.
	Firmware func() io.ReadWriteCloser
	// PIN is zero for a device that pairs without one.
	PIN uint32
	// MTU is zero where BlueZ does not report it.
	MTU uint16
	// Bonded is the machine's half of a bond, and Forgot says that the radio has lost its own.
	Bonded, Forgot bool
	// Silent is a radio that does not advertise: it is out of range, or a phone has it.
	Silent bool
	// Pending is a request to connect that BlueZ works on until it is withdrawn, as it does for
	// a silent radio if Waits is set. Otherwise that fails at once.
	Waits, Pending bool
	// Notifying says that a program has subscribed.
	Notifying bool
	// Connections counts those that were made.
	Connections int

	z       *BlueZ
	stream  io.ReadWriteCloser
	waiting [][]byte
}

// Add puts a radio near the adapter, in place of any with its address.
func (z *BlueZ) Add(r *Radio) *Radio {
	r.z = z
	z.Change(func() {
		z.radios = append(slices.DeleteFunc(z.radios, func(old *Radio) bool { return old.Address == r.Address }), r)
	})
	return r
}

// Path is the device's object.
func (r *Radio) Path() dbus.ObjectPath {
	return adapterPath + "/dev_" + dbus.ObjectPath(strings.ReplaceAll(r.Address, ":", "_"))
}

// Connected reports whether BlueZ has a connection to it. Call it inside Change.
func (r *Radio) Connected() bool { return r.stream != nil }

func (r *Radio) describe(all map[dbus.ObjectPath]map[string]properties) {
	uuids := meshtasticUUIDs
	if r.MeshCore {
		uuids = meshCoreUUIDs
	}
	device := properties{
		"Address": r.Address, "Name": r.Name, "Adapter": adapterPath, "UUIDs": uuids[:1],
		"Paired": r.Bonded, "Bonded": r.Bonded, "Connected": r.Connected(),
	}
	if r.z.discovering && !r.Silent && !r.Connected() {
		device["RSSI"] = int16(-60)
	} else if !r.Bonded {
		return
	}
	all[r.Path()] = map[string]properties{deviceIface: device}
	for i, uuid := range uuids[1:] {
		path := []dbus.ObjectPath{writePath, NotifyPath, readPath}[i]
		if r.Connected() {
			all[r.Path()+path] = map[string]properties{characteristicIface: {"UUID": uuid, "MTU": r.MTU, "Notifying": r.Notifying && path == NotifyPath}}
		}
	}
}

func (r *Radio) connect() *dbus.Error {
	switch {
	case r.Connected():
		return nil
	case r.Pending:
		return failure("InProgress", "In Progress")
	case r.Silent && r.Waits:
		for r.Pending = true; r.Pending && r.z.conn.Connected(); r.z.mu.Lock() {
			r.z.mu.Unlock()
			time.Sleep(time.Millisecond)
		}
		fallthrough
	case r.Silent || r.z.off:
		return failure("Failed", "le-connection-abort-by-local")
	}
	r.Connections++
	r.z.emit(r.Path(), deviceIface, "Connected", true)
	if r.Forgot {
		r.z.emit(r.Path(), deviceIface, "Connected", false)
		return failure("Failed", "le-connection-abort-by-local")
	}
	r.stream = r.Firmware()
	go r.relay(r.stream)
	r.z.emit(r.Path(), deviceIface, "ServicesResolved", true)
	return nil
}

// Drop ends the connection, if there is one. Call it inside Change.
func (r *Radio) Drop() {
	if r.Connected() {
		_ = r.stream.Close()
		r.stream, r.waiting, r.Notifying = nil, nil, false
		r.z.emit(r.Path(), deviceIface, "ServicesResolved", false)
		r.z.emit(r.Path(), deviceIface, "Connected", false)
	}
}

func (r *Radio) disconnect() *dbus.Error {
	r.Pending = false
	r.Drop()
	return nil
}

func (r *Radio) remove() *dbus.Error {
	r.Bonded = false
	return r.disconnect()
}

func (r *Radio) pair() *dbus.Error {
	if r.Bonded {
		return failure("AlreadyExists", "Already Exists")
	}
	var pin uint32
	if r.PIN != 0 && (r.z.agent.Call("org.bluez.Agent1.RequestPasskey", 0, r.Path()).Store(&pin) != nil || pin != r.PIN) {
		return failure("AuthenticationFailed", "Authentication Failed")
	}
	r.Bonded, r.Forgot = true, false
	return nil
}

// ReadFrame returns the next frame that a radio writes over TCP, and the value in it.
func ReadFrame(from io.Reader, meshCore bool) (frame, value []byte, err error) {
	header := make([]byte, 4)
	if meshCore {
		header = header[:3]
	}
	if _, err := io.ReadFull(from, header); err != nil {
		return nil, nil, err
	}
	size := int(header[1])
	if !meshCore {
		size = int(header[2])<<8 | int(header[3])
	}
	value = make([]byte, size)
	_, err = io.ReadFull(from, value)
	return append(header, value...), value, err
}

func (r *Radio) relay(stream io.Reader) {
	for open := true; open; {
		_, value, err := ReadFrame(stream, r.MeshCore)
		r.z.Change(func() {
			if open = r.stream == stream; !open {
				return
			}
			if err != nil {
				r.Drop()
				return
			}
			if !r.MeshCore {
				r.waiting, value = append(r.waiting, value), []byte{1, 0, 0, 0}
			}
			if r.MTU != 0 {
				value = value[:min(len(value), int(r.MTU)-3)]
			}
			if r.Notifying {
				r.z.emit(r.Path()+NotifyPath, characteristicIface, "Value", value)
			}
		})
	}
}

// use runs a method that only one characteristic of a connected radio has.
func (z *BlueZ) use(m dbus.Message, characteristic dbus.ObjectPath, do func(*Radio)) *dbus.Error {
	return z.with(pathOf(m), func(r *Radio) *dbus.Error {
		switch {
		case !r.Connected():
			return failure("Failed", "Not connected")
		case pathOf(m) != r.Path()+characteristic:
			return failure("NotSupported", "Operation is not supported")
		}
		do(r)
		return nil
	})
}

func (z *BlueZ) startNotify(m dbus.Message) *dbus.Error {
	return z.use(m, NotifyPath, func(r *Radio) { r.Notifying = true })
}

func (z *BlueZ) readValue(m dbus.Message, _ map[string]dbus.Variant) (value []byte, err *dbus.Error) {
	err = z.use(m, readPath, func(r *Radio) {
		if len(r.waiting) > 0 {
			value, r.waiting = r.waiting[0], r.waiting[1:]
			z.emit(pathOf(m), characteristicIface, "Value", value)
		}
	})
	return value, err
}

func (z *BlueZ) writeValue(m dbus.Message, value []byte, _ map[string]dbus.Variant) *dbus.Error {
	return z.use(m, writePath, func(r *Radio) {
		header := []byte{0x94, 0xc3, byte(len(value) >> 8), byte(len(value))}
		if r.MeshCore {
			header = []byte{'<', byte(len(value)), 0}
		}
		_, _ = r.stream.Write(append(header, value...))
	})
}

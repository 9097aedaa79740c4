package setup

import (
	"context"
	"io"
	"io/fs"
	"log"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/mdns"
	"go.bug.st/serial"
)

// Found is a place where a radio may be.
type Found struct {
	// Address is a URL, or a serial port, whose name does not tell the radio's family.
	Address string
	Name    string
}

// SerialPorts lists USB serial ports, each by a name that outlasts unplugging
// where it has one. It opens none: that alone resets some boards.
func SerialPorts() []string {
	if runtime.GOOS == "windows" { // Elsewhere this call opens ports to try them.
		ports, _ := serial.GetPortsList()
		return ports
	}
	return portsIn("/dev")
}

func portsIn(dev string) (ports []string) {
	var devices []string
	for _, pattern := range []string{"serial/by-id/*", "ttyUSB*", "ttyACM*", "cu.usb*", "cu.SLAB*", "cu.wch*"} {
		names, _ := fs.Glob(os.DirFS(dev), pattern)
		for _, name := range names {
			port := filepath.Join(dev, name)
			// A URL cannot hold these marks, so such a port goes by its plain name.
			if device, err := filepath.EvalSymlinks(port); err == nil && !slices.Contains(devices, device) && !strings.ContainsAny(name, "@?#") {
				ports, devices = append(ports, port), append(devices, device)
			}
		}
	}
	return ports
}

// Query asks the local network. Outside tests it is mdns.QueryContext.
type Query func(context.Context, *mdns.QueryParam) error

// browse finds Meshtastic radios; MeshCore ones do not announce themselves.
func browse(ctx context.Context, query Query) (radios []Found, _ error) {
	const service, mostAnswers = "_meshtastic._tcp", 64
	entries := make(chan *mdns.ServiceEntry, mostAnswers)
	err := query(ctx, &mdns.QueryParam{Service: service, Timeout: 3 * time.Second, Entries: entries, DisableIPv6: true, Logger: log.New(io.Discard, "", 0)})
	close(entries)
	for entry := range entries {
		// The library passes on whatever else is announced meanwhile.
		if entry.AddrV4 == nil || !strings.Contains(entry.Name, service) {
			continue
		}
		// By address, since every radio calls itself Meshtastic.local.
		found := Found{Address: "tcp://" + net.JoinHostPort(entry.AddrV4.String(), strconv.Itoa(entry.Port)), Name: strings.Join(entry.InfoFields, " ")}
		if !slices.Contains(radios, found) {
			radios = append(radios, found)
		}
	}
	return radios, err
}

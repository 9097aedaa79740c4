// Package link opens a radio, watches it, and opens it again when it is lost.
package link

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"runtime"
	"strconv"
	"strings"
	"unicode"

	"radio-dm-gateway/internal/gateway/ble"
	"radio-dm-gateway/radio"
)

// Transport is what carries a radio's frames.
type Transport int

// The transports.
const (
	TCP Transport = iota
	Serial
	Bluetooth
)

// String is the transport's part of a URL's scheme.
func (t Transport) String() string { return [...]string{"tcp", "serial", "ble"}[t] }

// Endpoint is where a radio is, and which driver speaks to it.
type Endpoint struct {
	Driver    radio.Driver
	Transport Transport
	// Address is host:port, the serial port's name, or a Bluetooth address or name.
	Address string
}

// String is the URL that ParseURL reads back.
func (e Endpoint) String() string {
	address := e.Address
	if e.Transport == TCP {
		address = strings.ReplaceAll(address, "%", "%25")
	}
	return e.Driver.SchemePrefix + e.Transport.String() + "://" + address
}

// ParseURL reads tcp://host[:port], serial://port or ble://radio, after any driver's
// scheme prefix. Its errors quote the URL without whatever could be a secret, so a
// caller should not add the text itself.
func ParseURL(text string, drivers []radio.Driver) (Endpoint, error) {
	text = strings.TrimSpace(text)
	endpoint, err := parseURL(text, drivers)
	if err != nil {
		return Endpoint{}, fmt.Errorf("%q %w", redact(text), err)
	}
	return endpoint, nil
}

func parseURL(text string, drivers []radio.Driver) (Endpoint, error) {
	scheme, rest, found := strings.Cut(text, "://")
	if !found || strings.ContainsAny(scheme, ":@?#") {
		return Endpoint{}, errors.New("is not a radio's URL: write tcp://192.168.1.20 or serial:///dev/ttyUSB0")
	}
	scheme = strings.ToLower(scheme)
	var known []string
	for _, driver := range drivers {
		switch scheme {
		case driver.SchemePrefix + "tcp":
			address, err := tcpAddress(rest, driver.Port)
			return Endpoint{Driver: driver, Address: address}, err
		case driver.SchemePrefix + "serial":
			address, err := serialAddress(rest)
			return Endpoint{Driver: driver, Transport: Serial, Address: address}, err
		case driver.SchemePrefix + "ble":
			address, err := bluetoothAddress(rest, runtime.GOOS)
			return Endpoint{Driver: driver, Transport: Bluetooth, Address: address}, err
		}
		known = append(known, driver.SchemePrefix+"tcp://", driver.SchemePrefix+"serial://", driver.SchemePrefix+"ble://")
	}
	return Endpoint{}, fmt.Errorf("has the scheme %q, which is not supported: use %s", scheme+"://", strings.Join(known, " or "))
}

func tcpAddress(rest string, defaultPort int) (string, error) {
	rest = strings.TrimSuffix(rest, "/")
	if strings.Contains(rest, "@") {
		return "", errors.New("has a user or password, and a radio takes none")
	}
	if strings.ContainsAny(rest, "/?#") {
		return "", errors.New("has a path or query: give only the host and port")
	}
	if ip, err := netip.ParseAddr(rest); err == nil && ip.Is6() {
		return "", errors.New("needs brackets around its IPv6 address, like tcp://[fd00::1]:4403")
	}
	parsed, err := url.Parse("tcp://" + rest)
	if err != nil || parsed.Hostname() == "" {
		return "", errors.New("is not tcp://host or tcp://host:port")
	}
	port := defaultPort
	if parsed.Port() != "" || strings.HasSuffix(rest, ":") {
		if port, err = strconv.Atoi(parsed.Port()); err != nil || port < 1 || port > 65535 {
			return "", errors.New("needs a port from 1 to 65535")
		}
	}
	return net.JoinHostPort(parsed.Hostname(), strconv.Itoa(port)), nil
}

func serialAddress(rest string) (string, error) {
	if rest == "" || strings.ContainsAny(rest, "@?#") || strings.ContainsFunc(rest, unicode.IsControl) {
		return "", errors.New("must name a port and nothing else, like serial:///dev/ttyUSB0 or serial://COM3")
	}
	// The third slash is easily left out.
	if strings.HasPrefix(rest, "dev/") {
		return "/" + rest, nil
	}
	return rest, nil
}

func bluetoothAddress(rest, system string) (string, error) {
	if err := ble.Supported(system); err != nil {
		return "", fmt.Errorf("cannot be opened: %w", err)
	}
	rest = strings.TrimFunc(rest, func(r rune) bool { return r == '/' || unicode.IsSpace(r) })
	if address, is := ble.ParseAddress(rest); is {
		return address, nil
	}
	if rest == "" || strings.ContainsAny(rest, "@?#") || strings.ContainsFunc(rest, unicode.IsControl) {
		return "", errors.New("must give a radio's address or name and nothing else, like ble://C0:11:22:33:44:55; setup asks for the PIN")
	}
	return rest, nil
}

// redact hides a URL's user, password and query.
func redact(text string) string {
	if at := strings.LastIndex(text, "@"); at >= 0 {
		scheme, _, found := strings.Cut(text[:at], "://")
		text = "***" + text[at:]
		if found && !strings.Contains(scheme, ":") {
			text = scheme + "://" + text
		}
	}
	if query := strings.IndexAny(text, "?#"); query >= 0 {
		text = text[:query+1] + "***"
	}
	return text
}

package page_test

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/internal/owner/page"
)

func start(t *testing.T) *url.URL {
	server, err := page.Listen(0, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error)
	go func() { stopped <- server.Serve(t.Context()) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	address, _ := url.Parse(server.URL)
	return address
}

func TestOnlyTheOwnerReadsAndNobodyWrites(t *testing.T) {
	address := start(t)
	own := address.Path
	if other := start(t).Path; address.Hostname() != "127.0.0.1" || len(own) < 26 || own == other {
		t.Fatal(address, other)
	}
	for _, c := range []struct {
		method, path, name, origin string
		status                     int
		has                        string
	}{
		{path: own, status: 200, has: "<h1>"},
		{path: strings.TrimSuffix(own, "/"), status: 200, has: "<h1>"},
		{path: own + "page.js?v=1", status: 200, has: "function"},
		{path: own + "page.css", status: 200, has: ":root"},
		{path: own + "icon.svg", status: 200, has: "<svg"},
		{path: own + "status", origin: "http://" + address.Host, status: 200, has: "No gateway is running"},
		{path: own, name: "localhost:9000", status: 200},
		{path: own, name: "LOCALHOST", origin: "http://localhost", status: 200},
		{path: own, name: "[::1]:9000", origin: "http://[::1]:9000", status: 200},
		{method: "HEAD", path: own, status: 200},
		{path: "/", status: 403},
		{path: "/status", status: 403},
		{path: own[:len(own)-2] + "/status", status: 403},
		{path: own + "status", name: "localhost.example:" + address.Port(), status: 403},
		{path: own + "status", origin: "http://127.0.0.1:1", status: 403},
		{path: own + "status", origin: "null", status: 403},
		{method: "POST", path: own + "status", status: 405},
		{path: own + "%2e%2e/page.go", status: 404},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), c.method, "http://"+address.Host+c.path, nil)
		request.Host = cmp.Or(c.name, address.Host)
		if c.origin != "" {
			request.Header.Set("Origin", c.origin)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(c, err)
		}
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		if err != nil || response.StatusCode != c.status || !strings.Contains(string(body), c.has) {
			t.Errorf("%+v: %s, %v: %.80s", c, response.Status, err, body)
		}
		if !strings.HasPrefix(response.Header.Get("Content-Security-Policy"), "default-src 'none'") || response.Header.Get("Date") == "" || strings.Contains(string(body), own) {
			t.Errorf("%+v: %v", c, response.Header)
		}
	}
}

func dial(t *testing.T, address *url.URL) net.Conn {
	conn, err := net.Dial("tcp", address.Host)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func statusLine(conn net.Conn, request string) string {
	go fmt.Fprint(conn, request)
	line, _ := bufio.NewReader(conn).ReadString('\n')
	return line
}

func TestABadRequestIsRefused(t *testing.T) {
	address := start(t)
	opening := "GET " + address.Path + " HTTP/1.1\r\nHost: localhost\r\n"
	for request, status := range map[string]string{
		"hello\r\n":                           "400",
		opening + "no colon\r\n\r\n":          "400",
		opening + "Host: example.org\r\n\r\n": "400",
		opening + "Long: " + strings.Repeat("x", 2<<20) + "\r\n\r\n": "431",
	} {
		if got := statusLine(dial(t, address), request); !strings.HasPrefix(got, "HTTP/1.1 "+status) {
			t.Errorf("%.90q got %q", request, got)
		}
	}
}

func TestIdleConnectionsHoldUpNobody(t *testing.T) {
	address := start(t)
	oldest := dial(t, address)
	for range 100 {
		dial(t, address)
	}
	if got := statusLine(dial(t, address), "GET "+address.Path+" HTTP/1.1\r\nHost: localhost\r\n\r\n"); !strings.HasPrefix(got, "HTTP/1.1 200") {
		t.Fatal(got)
	}
	_ = oldest.SetReadDeadline(time.Now().Add(10 * time.Millisecond))
	if _, err := oldest.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the answer waited for an idle connection to be dropped: %v", err)
	}
}

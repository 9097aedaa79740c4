package page_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"radio-dm-gateway/internal/owner/page"
)

func start(t *testing.T) *url.URL {
	dir := t.TempDir()
	server, err := page.Listen(0, func(ctx context.Context) (page.View, error) { return page.Read(ctx, dir) })
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan struct{})
	go func() { server.Serve(t.Context()); close(stopped) }()
	t.Cleanup(func() { <-stopped })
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
		{path: own + "status", origin: "http://" + address.Host, status: 200, has: "no gateway is running"},
		{path: own, name: "localhost:9000", status: 200},
		{method: "HEAD", path: own, status: 200},
		{path: "/", status: 403},
		{path: "/status", status: 403},
		{path: own[:len(own)-2] + "/status", status: 403},
		{path: own + "status", name: "localhost.example:" + address.Port(), status: 403},
		{path: own + "status", origin: "http://127.0.0.1:1", status: 403},
		{path: own + "status", origin: "null", status: 403},
		{method: "POST", path: own + "status", status: 405},
		{path: own + "../page.go", status: 404},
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
		if !strings.HasPrefix(response.Header.Get("Content-Security-Policy"), "default-src 'none'") || strings.Contains(string(body), own) {
			t.Errorf("%+v: %v", c, response.Header)
		}
	}
}

func TestABadRequestIsRefusedWhileAnotherClientStalls(t *testing.T) {
	address := start(t)
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", address.Host)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	dial()
	opening := "GET " + address.Path + " HTTP/1.1\r\nHost: localhost\r\n"
	for _, request := range []string{"hello\r\n", opening + "no colon\r\n\r\n", opening + "Long: " + strings.Repeat("x", 1<<20) + "\r\n\r\n"} {
		conn := dial()
		fmt.Fprint(conn, request)
		if answer, err := io.ReadAll(conn); !strings.HasPrefix(string(answer), "HTTP/1.1 400 ") {
			t.Errorf("%.60q got %.40q, %v", request, answer, err)
		}
	}
}

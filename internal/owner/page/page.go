// Package page serves the read-only status page, to its owner alone.
package page

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"fmt"
	"net"
	"strings"
)

//go:embed static
var static embed.FS

// guards head every response. With trusted types, the browser takes no string for markup.
const guards = "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'\r\n" +
	"Cross-Origin-Resource-Policy: same-origin\r\n" +
	"Referrer-Policy: no-referrer\r\n" +
	"X-Content-Type-Options: nosniff\r\n" +
	"Cache-Control: no-store\r\n"

// Page is a listening server.
type Page struct {
	// URL holds the token, and is the only way in.
	URL string

	listener *net.TCPListener
	token    string
	read     func(context.Context) (View, error)
}

// Listen opens that port of loopback, or any if it is zero. The page shows what read returns.
func Listen(port uint16, read func(context.Context) (View, error)) (*Page, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(port)})
	if err != nil {
		return nil, err
	}
	// The token is in the path: a cookie would go to every other port of the machine too.
	token := rand.Text()
	return &Page{URL: fmt.Sprintf("http://%s/%s/", listener.Addr(), token), listener: listener, token: token, read: read}, nil
}

func (p *Page) answer(ctx context.Context, r request) response {
	token, name, slash := strings.Cut(strings.TrimPrefix(r.path, "/"), "/")
	switch {
	case !local(r) || subtle.ConstantTimeCompare([]byte(token), []byte(p.token)) != 1:
		return refusal("403 Forbidden", "Open the address that `radio-dm-gateway page` printed.")
	case r.method != "GET" && r.method != "HEAD":
		return refusal("405 Method Not Allowed", "This page is read-only.").with("Allow", "GET, HEAD")
	case !slash:
		return refusal("302 Found", "The address ends with a slash.").with("Location", "/"+p.token+"/")
	case name == "status":
		return p.status(ctx)
	}
	return file(name)
}

// local refuses another site's script, and a name that was pointed at loopback.
// Any port passes, since a tunnel may have its own.
func local(r request) bool {
	address, origin := r.header.Get("Host"), r.header.Get("Origin")
	name, _, _ := strings.Cut(address, ":")
	return (name == "127.0.0.1" || name == "localhost") && (origin == "" || origin == "http://"+address)
}

func (p *Page) status(ctx context.Context) response {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	view, err := p.read(ctx)
	if err != nil {
		view = View{Absent: err.Error()}
	}
	body, err := json.Marshal(view)
	if err != nil {
		return refusal("500 Internal Server Error", err.Error())
	}
	return response{status: "200 OK", contentType: "application/json", body: body}
}

func file(name string) response {
	kind := map[string]string{"": "text/html", "page.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}[name]
	if kind == "" {
		return refusal("404 Not Found", "There is no such file.")
	}
	body, _ := static.ReadFile("static/" + cmp.Or(name, "index.html"))
	return response{status: "200 OK", contentType: kind, body: body}
}

// Package page serves the read-only status page, to its owner alone.
package page

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/internal/owner/overview"
)

//go:embed static
var static embed.FS

const timeout = 10 * time.Second

// securityHeaders head every response. With trusted types, the browser takes no string for markup.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "no-referrer",
	"X-Content-Type-Options":       "nosniff",
	"Cache-Control":                "no-store",
}

// Page is a listening server.
type Page struct {
	// URL holds the token, and is the only way in.
	URL string
	// Program is what the owner types to run this binary.
	Program string

	listener net.Listener
	token    string
	watcher  *overview.Watcher
}

// Listen opens that port of loopback, or any if it is zero. The page shows the gateway that serves dataDir.
func Listen(port uint16, dataDir string) (*Page, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, err
	}
	// The token is in the path: a cookie would go to every other port of the machine too.
	token := rand.Text()
	return &Page{URL: fmt.Sprintf("http://%s/%s/", listener.Addr(), token), listener: listener, token: token, watcher: overview.NewWatcher(dataDir)}, nil
}

// Serve answers until ctx ends.
func (p *Page) Serve(ctx context.Context) error {
	files, _ := fs.Sub(static, "static")
	routes := http.NewServeMux()
	routes.Handle("GET /"+p.token+"/", http.StripPrefix("/"+p.token, http.FileServerFS(files)))
	routes.HandleFunc("GET /"+p.token+"/status", p.status)
	server := &http.Server{Handler: p.ownerOnly(routes), ReadTimeout: timeout, WriteTimeout: timeout}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(p.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (p *Page) ownerOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		token, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		if !local(r) || subtle.ConstantTimeCompare([]byte(token), []byte(p.token)) != 1 {
			http.Error(w, "Open the address that `radio-dm-gateway page` printed.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// local refuses another site's script, and a name that was pointed at loopback.
// Any port passes, since a tunnel may have its own.
func local(r *http.Request) bool {
	host, origin := url.URL{Host: strings.ToLower(r.Host)}, r.Header.Get("Origin")
	return slices.Contains([]string{"127.0.0.1", "::1", "localhost"}, host.Hostname()) &&
		(origin == "" || strings.EqualFold(origin, "http://"+r.Host))
}

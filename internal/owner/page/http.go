package page

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"strings"
	"sync"
	"time"
)

// The page needs one GET a connection, with no body. net/http would bring TLS
// and HTTP/2 along, and take `serve` past its memory target by being linked.

const (
	patience        = 5 * time.Second
	longestRequest  = 64 << 10
	mostConnections = 64
)

type request struct {
	method, path string
	header       textproto.MIMEHeader
}

type response struct {
	// status is the code and its phrase, and headers are whole lines.
	status, headers, contentType string
	body                         []byte
}

func refusal(status, why string) response {
	return response{status: status, contentType: "text/plain", body: []byte(why + "\n")}
}

func (r response) with(header, value string) response {
	r.headers += header + ": " + value + "\r\n"
	return r
}

// Serve answers until ctx ends.
func (p *Page) Serve(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	context.AfterFunc(ctx, func() { _ = p.listener.Close() })
	for open := make(chan struct{}, mostConnections); ctx.Err() == nil; {
		conn, err := p.listener.AcceptTCP()
		if err != nil { // Closed, or out of descriptors for now.
			time.Sleep(100 * time.Millisecond)
			continue
		}
		open <- struct{}{}
		running.Go(func() {
			defer func() { <-open }()
			p.exchange(ctx, conn)
		})
	}
}

func (p *Page) exchange(ctx context.Context, conn *net.TCPConn) {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	answer := refusal("400 Bad Request", "That is not an HTTP request of at most 64 KiB.")
	asked, ok := readRequest(io.LimitReader(conn, longestRequest))
	if ok {
		answer = p.answer(ctx, asked)
	}
	head := fmt.Sprintf("HTTP/1.1 %s\r\n%s%sContent-Type: %s; charset=utf-8\r\nContent-Length: %d\r\nConnection: close\r\n\r\n",
		answer.status, guards, answer.headers, answer.contentType, len(answer.body))
	if asked.method == "HEAD" {
		answer.body = nil
	}
	_, _ = conn.Write(append([]byte(head), answer.body...))
	// Closing with input unread would reset the connection, and could lose the answer.
	_ = conn.CloseWrite()
	_, _ = io.Copy(io.Discard, conn)
}

func readRequest(from io.Reader) (request, bool) {
	reader := textproto.NewReader(bufio.NewReader(from))
	line, err := reader.ReadLine()
	words := strings.Split(line, " ")
	if err != nil || len(words) != 3 || !strings.HasPrefix(words[2], "HTTP/1.") {
		return request{}, false
	}
	header, err := reader.ReadMIMEHeader()
	path, _, _ := strings.Cut(words[1], "?")
	return request{words[0], path, header}, err == nil
}

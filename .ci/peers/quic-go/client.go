// Sends HTTP/3 requests with quic-go's stock client, many at once. Each line of input is a command in JSON, and each line
// of output the outcome of one request.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
)

// A command with a method begins a request. Any other adds to the body of the request with that ID, or cancels it.
type command struct {
	ID     int
	Caller caller
	Method string
	URL    string
	// With Content-Length if the length is to be declared.
	Headers map[string]string
	Body    string
	// More of the body is to come.
	More   bool
	Cancel bool
}

// Each caller has one connection at a time. Its files are read again for each handshake.
type caller struct {
	Name, CA, Cert, Key string
	IdleMillis          int
}

type outcome struct {
	ID      int               `json:"id"`
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
	Error   string            `json:"error"`
	// How many connections the caller has dialled so far, and what became of the last handshake.
	Connections int  `json:"connections"`
	Resumed     bool `json:"resumed"`
	Used0RTT    bool `json:"used0Rtt"`
}

type client struct {
	transport *http3.Transport
	sync.Mutex
	dialled int
	last    *quic.Conn
}

type upload struct {
	parts  chan string
	cancel context.CancelFunc
}

func newClient(who caller) *client {
	c := &client{}
	sessions := tls.NewLRUClientSessionCache(1)
	idle := time.Duration(who.IdleMillis) * time.Millisecond
	c.transport = &http3.Transport{
		QUICConfig: &quic.Config{HandshakeIdleTimeout: idle, MaxIdleTimeout: idle, KeepAlivePeriod: idle / 3},
		Dial: func(ctx context.Context, address string, secure *tls.Config, config *quic.Config) (*quic.Conn, error) {
			secure.ClientSessionCache = sessions
			if err := readFiles(who, secure); err != nil {
				return nil, err
			}
			connection, err := quic.DialAddrEarly(ctx, address, secure, config)
			c.Lock()
			defer c.Unlock()
			c.dialled++
			c.last = connection
			return connection, err
		},
	}
	return c
}

func readFiles(who caller, secure *tls.Config) error {
	authorities, err := os.ReadFile(who.CA)
	secure.RootCAs = x509.NewCertPool()
	secure.RootCAs.AppendCertsFromPEM(authorities)
	if err == nil && who.Cert != "" {
		secure.Certificates = make([]tls.Certificate, 1)
		secure.Certificates[0], err = tls.LoadX509KeyPair(who.Cert, who.Key)
	}
	return err
}

func (c *client) send(request *http.Request) (result outcome) {
	response, err := c.transport.RoundTrip(request)
	if err == nil {
		defer response.Body.Close()
		var body []byte
		body, err = io.ReadAll(response.Body)
		result.Status, result.Body, result.Headers = response.StatusCode, string(body), map[string]string{}
		for name := range response.Header {
			result.Headers[name] = response.Header.Get(name)
		}
	}
	if err != nil {
		result.Status, result.Error = 0, err.Error()
	}
	c.Lock()
	defer c.Unlock()
	result.Connections = c.dialled
	if c.last != nil {
		state := c.last.ConnectionState()
		result.Resumed, result.Used0RTT = state.TLS.DidResume, state.Used0RTT
	}
	return result
}

// The request cannot rewind its body, so the client never sends any part of it twice.
func newRequest(begin command) (*http.Request, upload) {
	ctx, cancel := context.WithCancel(context.Background())
	request, err := http.NewRequestWithContext(ctx, begin.Method, begin.URL, nil)
	if err != nil {
		log.Fatal(err)
	}
	for name, value := range begin.Headers {
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	json.Unmarshal([]byte(request.Header.Get("Content-Length")), &request.ContentLength)
	body := upload{make(chan string, 1024), cancel}
	if begin.Body != "" || begin.More {
		request.Body = io.NopCloser(&partReader{parts: body.parts})
	}
	return request, body
}

type partReader struct {
	parts <-chan string
	part  strings.Reader
}

func (r *partReader) Read(into []byte) (int, error) {
	for r.part.Len() == 0 {
		next, more := <-r.parts
		if !more {
			return 0, io.EOF
		}
		r.part.Reset(next)
	}
	return r.part.Read(into)
}

func main() {
	clients := map[caller]*client{}
	uploads := map[int]upload{}
	outcomes := make(chan outcome)
	go func() {
		for result := range outcomes {
			json.NewEncoder(os.Stdout).Encode(result)
		}
	}()
	for input := json.NewDecoder(os.Stdin); ; {
		var next command
		if err := input.Decode(&next); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		if next.Method != "" {
			if clients[next.Caller] == nil {
				clients[next.Caller] = newClient(next.Caller)
			}
			sender := clients[next.Caller]
			request, body := newRequest(next)
			uploads[next.ID] = body
			go func() {
				result := sender.send(request)
				result.ID = next.ID
				outcomes <- result
			}()
		}
		body := uploads[next.ID]
		if next.Cancel {
			body.cancel()
			continue
		}
		body.parts <- next.Body
		if !next.More {
			close(body.parts)
			// It can still be cancelled.
			uploads[next.ID] = upload{cancel: body.cancel}
		}
	}
}

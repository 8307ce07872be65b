// A stock gRPC client. For each line "SERVICE TIMEOUT_MS [X-KEY]" it makes one call, and prints "ok BACKEND" or "failed REASON".
package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	xdscreds "google.golang.org/grpc/credentials/xds"
	"google.golang.org/grpc/metadata"
	_ "google.golang.org/grpc/xds"
)

// text passes messages through as they are, so that no generated code is needed.
type text struct{}

func (text) Name() string                       { return "proto" }
func (text) Marshal(v any) ([]byte, error)      { return []byte(v.(string)), nil }
func (text) Unmarshal(data []byte, v any) error { *v.(*string) = string(data); return nil }

var channels = map[string]*grpc.ClientConn{}

func call(service, key string, timeout time.Duration) (backend string, err error) {
	if channels[service] == nil {
		credentials, err := xdscreds.NewClientCredentials(xdscreds.ClientOptions{FallbackCreds: insecure.NewCredentials()})
		if err != nil {
			return "", err
		}
		channels[service], err = grpc.NewClient("xds:///"+service, grpc.WithTransportCredentials(credentials))
		if err != nil {
			return "", err
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if key != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "x-key", key)
	}
	err = channels[service].Invoke(ctx, "/evenkeel.lab.Backend/Identify", "", &backend, grpc.ForceCodec(text{}))
	return backend, err
}

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var service, key string
		var millis time.Duration
		if words, err := fmt.Sscan(lines.Text(), &service, &millis, &key); words < 2 {
			panic(err)
		}
		if backend, err := call(service, key, millis*time.Millisecond); err != nil {
			fmt.Printf("failed %q\n", err)
		} else {
			fmt.Println("ok", backend)
		}
	}
}

// Serves the assignments of the push benchmarks from go-control-plane's LinearCache.
//
// Arguments: port, services, endpoints per service. Each line of standard input lists the services that change.
// The Java class Feed describes the contents, which are the same for every contender.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"strings"

	core "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpoint "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	discovery "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"github.com/envoyproxy/go-control-plane/pkg/cache/types"
	"github.com/envoyproxy/go-control-plane/pkg/cache/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"github.com/envoyproxy/go-control-plane/pkg/server/sotw/v3"
	"github.com/envoyproxy/go-control-plane/pkg/server/v3"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

const meanWeight = 10000

func assignment(service, endpoints, generation int) *endpoint.ClusterLoadAssignment {
	locality := &endpoint.LocalityLbEndpoints{Locality: &core.Locality{Region: "local", Zone: "a"}}
	var sum uint32
	for i := range endpoints {
		weight := uint32(meanWeight + generation + i)
		sum += weight
		address := &core.SocketAddress{
			Address:       fmt.Sprintf("10.%d.%d.%d", service/250, service%250, i),
			PortSpecifier: &core.SocketAddress_PortValue{PortValue: 8080},
		}
		locality.LbEndpoints = append(locality.LbEndpoints, &endpoint.LbEndpoint{
			HostIdentifier: &endpoint.LbEndpoint_Endpoint{Endpoint: &endpoint.Endpoint{
				Address: &core.Address{Address: &core.Address_SocketAddress{SocketAddress: address}},
			}},
			LoadBalancingWeight: wrapperspb.UInt32(weight),
		})
	}
	locality.LoadBalancingWeight = wrapperspb.UInt32(sum)
	return &endpoint.ClusterLoadAssignment{
		ClusterName: "service-" + strconv.Itoa(service),
		Endpoints:   []*endpoint.LocalityLbEndpoints{locality},
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	// Trades memory for CPU, as the JVMs' young generations do.
	debug.SetGCPercent(400)
	services, endpoints := must(strconv.Atoi(os.Args[2])), must(strconv.Atoi(os.Args[3]))
	initial := map[string]types.Resource{}
	for service := range services {
		first := assignment(service, endpoints, 0)
		initial[first.ClusterName] = first
	}
	linear := cache.NewLinearCache(resource.EndpointType, cache.WithInitialResources(initial))

	// Fixed windows turn off bandwidth probes. One write takes all that a connection is sent in one push.
	transport := grpc.NewServer(
		grpc.StaticStreamWindowSize(1<<20), grpc.StaticConnWindowSize(1<<20), grpc.WriteBufferSize(64<<10))
	// The ordered mode selects without reflection.
	discovery.RegisterAggregatedDiscoveryServiceServer(
		transport, server.NewServer(context.Background(), linear, nil, sotw.WithOrderedADS()))
	listener := must(net.Listen("tcp", "127.0.0.1:"+os.Args[1]))
	go func() { log.Fatal(transport.Serve(listener)) }()
	fmt.Println("ready")

	generations := make([]int, services)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		changed := map[string]types.Resource{}
		for _, field := range strings.Fields(lines.Text()) {
			service := must(strconv.Atoi(field))
			generations[service]++
			next := assignment(service, endpoints, generations[service])
			changed[next.ClusterName] = next
		}
		if err := linear.UpdateResources(changed, nil); err != nil {
			log.Fatal(err)
		}
	}
}

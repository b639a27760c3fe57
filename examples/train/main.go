// This program trains a graph through the Go API and prints a node's nearest neighbours:
//
//	go run ./examples/train GRAPH OUT venue:databases-1
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/hetvec/hetvec"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: train GRAPH OUT NODE")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, graph, out, node string) error {
	job := hetvec.Job{Graph: []string{graph}, Out: out, Settings: hetvec.Settings{Dim: 64}}
	if _, err := hetvec.Train(ctx, job); err != nil {
		return err
	}
	result, err := hetvec.Open(out)
	if err != nil {
		return err
	}
	defer result.Close()
	nearest, err := result.Similar(ctx, node, "", 5)
	for _, neighbour := range nearest {
		fmt.Printf("%.3f  %s:%s  %s\n", neighbour.Cosine, neighbour.Type, neighbour.ID, neighbour.Name)
	}
	return err
}

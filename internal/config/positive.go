package config

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/pflag"
)

// Positive is a flag that refuses zero, which in Settings would quietly mean the default.
func Positive[T int | float64](value *T) pflag.Value { return positive[T]{value} }

type positive[T int | float64] struct{ value *T }

func (p positive[T]) String() string { return fmt.Sprint(*p.value) }
func (p positive[T]) Type() string {
	if _, whole := any(*p.value).(int); whole {
		return "int"
	}
	return "float"
}

func (p positive[T]) Set(text string) error {
	parsed, err := strconv.ParseFloat(text, 64)
	if err != nil || parsed <= 0 || float64(T(parsed)) != parsed {
		return errors.New("must be a positive " + p.Type())
	}
	*p.value = T(parsed)
	return nil
}

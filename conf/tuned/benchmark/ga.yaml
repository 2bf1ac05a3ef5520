# @package _global_
population: 22

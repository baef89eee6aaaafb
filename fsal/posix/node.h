/* The key by which the handle map knows a file. Mapped ids begin with it. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A subvolume and an inode number. Big-endian, so that files made together are stored together. */
struct node {
	uint8_t bytes[12];
};

static inline struct node node_from(uint32_t subvolume, uint64_t inode)
{
	struct node node;

	subvolume = htobe32(subvolume);
	inode = htobe64(inode);
	memcpy(node.bytes, &subvolume, sizeof(subvolume));
	memcpy(node.bytes + sizeof(subvolume), &inode, sizeof(inode));
	return node;
}

static inline uint64_t node_inode(struct node node)
{
	uint64_t inode;

	memcpy(&inode, node.bytes + sizeof(uint32_t), sizeof(inode));
	return be64toh(inode);
}

static inline bool same_node(struct node a, struct node b)
{
	return memcmp(&a, &b, sizeof(a)) == 0;
}

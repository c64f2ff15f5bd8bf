#include "run/dry/gpu/contexts.hpp"

#include "run/dry/gpu/gpu.hpp"

namespace gpuprobe::dry {
namespace {

// No destructor, since programs call CUDA after a thread's variables are destroyed.
struct ContextStack {
  std::array<CUcontext, 64> entries;
  std::size_t size;
};
thread_local ContextStack context_stack;

}  // namespace

void Contexts::activate(CUctx_st& context) {
  if (context.id != 0) return;
  if (active_++ > 0) gpu().memory.add_context(&context);
  context.id = ++last_id_;
}

void Contexts::deactivate(CUctx_st& context) {
  if (context.id == 0) return;
  context = {};
  gpu().modules.unload_context(&context);
  gpu().memory.free_context(&context, --active_ == 0);
}

CUcontext Contexts::create(unsigned flags) {
  CUcontext context = contexts_.add({.flags = flags});
  activate(*context);
  push(context);
  return context;
}

void Contexts::destroy(CUcontext context) {
  require(context != nullptr && context != primary_, cudaErrorDeviceUninitialized);
  deactivate(contexts_.at(context));
  if (current_or_null() == context) pop();
}

CUctx_st& Contexts::at(CUcontext context) const {
  CUctx_st& found = contexts_.at(context != nullptr ? context : current_or_null());
  require(found.id != 0, cudaErrorContextIsDestroyed);
  return found;
}

CUcontext Contexts::retain_primary() {
  ++primary_references_;
  activate(*primary_);
  return primary_;
}

void Contexts::release_primary() {
  require(primary_references_ > 0, cudaErrorDeviceUninitialized);
  if (--primary_references_ == 0) reset_primary();
}

void Contexts::reset_primary() { deactivate(*primary_); }

void Contexts::make_primary_current_if_none() {
  if (current_or_null() == nullptr) push(primary_);
  // The runtime's own reference, which it never gives back.
  if (current_or_null() == primary_ && !std::exchange(runtime_retained_, true)) retain_primary();
  if (current_or_null() == primary_) activate(*primary_);
}

CUctx_st& Contexts::current() const { return at(nullptr); }

CUcontext Contexts::current_or_null() const {
  return context_stack.size == 0 ? nullptr : context_stack.entries[context_stack.size - 1];
}

void Contexts::set_current(CUcontext context) {
  if (context != nullptr) contexts_.at(context);
  if (context_stack.size > 0) pop();
  if (context != nullptr) push(context);
}

void Contexts::push(CUcontext context) {
  if (context_stack.size == context_stack.entries.size()) throw NotModelled{"64 contexts deep"};
  context_stack.entries[context_stack.size++] = &contexts_.at(context);
}

CUcontext Contexts::pop() {
  require(context_stack.size > 0, cudaErrorDeviceUninitialized);
  return context_stack.entries[--context_stack.size];
}

}  // namespace gpuprobe::dry

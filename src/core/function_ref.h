#pragma once

namespace strew {

// A reference to a callable, for passing a lambda to a function that is not a template. Unlike
// std::function it never allocates, and it must not outlive the callable.
template <class Signature>
class FunctionRef;

template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class Function>
  FunctionRef(const Function& function)  // NOLINT(google-explicit-constructor)
      : function_(&function), call_([](const void* callee, Args... args) -> Result {
          return (*static_cast<const Function*>(callee))(args...);
        }) {}

  Result operator()(Args... args) const { return call_(function_, args...); }

 private:
  const void* function_;
  Result (*call_)(const void*, Args...);
};

}  // namespace strew

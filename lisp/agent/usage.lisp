;;;; What the server says that each request took: tokens and dollars.

(defvar *usage* nil "Since it was last shown: (tokens-in cached tokens-out cost), each or NIL.")
(defvar *spent* 0 "The reported cost of this whole run, in dollars.")
(defvar *warned* nil "The warnings that have been given, each of which is given once.")

(defun amount (usage &rest keys)
  (let ((amount (apply #'field usage keys)))
    (and (realp amount) amount)))

(defun add-amounts (a b)
  (if (and a b) (+ a b) (or a b)))

(defun cost (usage)
  "With the user's own key for the provider, OpenRouter's cost is only its fee."
  (add-amounts (amount usage "cost")
               (and (field usage "is_byok")
                    (amount usage "cost_details" "upstream_inference_cost"))))

(defun add-usage (usage)
  (incf *spent* (or (cost usage) 0))
  (setf *usage* (mapcar #'add-amounts
                        (or *usage* '(nil nil nil nil))
                        (list (amount usage "prompt_tokens")
                              (amount usage "prompt_tokens_details" "cached_tokens")
                              (amount usage "completion_tokens")
                              (cost usage)))))

(defun agent-cost ()
  "Return the line that sums up the requests since the last time."
  (destructuring-bind (&optional in cached out cost) (shiftf *usage* nil)
    (if (or in out cost)
        (format nil "[~d tokens in~@[ (~d cached)~], ~d out~@[, $~,4f~]]"
                (or in 0) (and cached (plusp cached) cached) (or out 0) cost)
        "")))

(defun warn-once (control &rest arguments)
  (unless (member control *warned*)
    (push control *warned*)
    (apply #'notice control arguments)))

(defun check-usage (usage)
  (let ((read (add-amounts (amount usage "prompt_tokens")
                           (amount usage "cache_read_input_tokens"))))
    ;; No model's window is under 256 tokens, and no estimate is off by this much.
    (when (and read (>= read 256) (> *sent-tokens* (max 4000 (* 2.5 read))))
      (warn-once "the server read only ~d tokens of about ~d, and may have dropped the rest. ~
                  Give the model a larger window, or set AGENT_CONTEXT to the one that it has."
                 read *sent-tokens*)))
  (when (and (command-p "--think") (not (cost usage)))
    (warn-once "the server reports no cost, so --budget cannot work; --wakes still stops it.")))

(defun over-budget-p ()
  (and (command-p "--think") (>= (+ *spent* 1e-9) (setting "--budget"))))

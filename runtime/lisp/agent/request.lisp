;;;; One step of a conversation: fit the request to the server, post it, and try again until the
;;;; reply will do.

(defvar *replies* 0 "How many replies this run has accepted.")
(defvar *replies-with-calls* 0)

(defun agent-request (options given)
  "Return the server's reply. OPTIONS are the request's fields other than its messages. Those are
the conversation's own, unless call_model has made up another vector, which is GIVEN."
  (let ((*conversation* (or *conversation* (new-conversation nil nil))))
    (setf (current options) options (current given) given)
    (meet-model (field options "model"))
    (loop with tries = (make-tries) with corrections = nil
          do (let* ((view (extended (current-view) corrections))
                    (reply (post (with-own-fields options view) (view-list view)))
                    (objection (and (not (trouble-p reply)) (objection reply corrections))))
               (cond ((trouble-p reply) (remedy reply tries view))
                     (objection (setf corrections
                                      `(,@corrections
                                        ,(message "assistant" (content-text (reply-message reply)))
                                        ,(message "user" objection))))
                     (t (return (accepted reply view corrections))))))))

(defun post (options messages)
  "Return the reply, mended, or else a TROUBLE."
  (judged (%service :post (affordable options) messages)))

(defun with-own-fields (options view)
  "Add to OPTIONS what we know to ask for. These alone are given up if a server refuses them."
  ;; Claude caches the start of a request only when it is asked to.
  (when (and (search "claude" (string-downcase (text-field options "model")))
             (not (conceded-p :strict)) (not (conceded-p :no-caching))
             (not (field options "cache_control")))
    (push '("cache_control" ("type" . "ephemeral")) options))
  ;; For a model that cannot read a PDF, OpenRouter's own choice is a parser that costs money.
  (let ((plugins (list-field options "plugins"))
        (free '(("id" . "file-parser") ("pdf" ("engine" . "cloudflare-ai")))))
    (if (and (view-document-p view) (not (conceded-p :no-plugins))
             (not (find "file-parser" plugins :key (lambda (it) (field it "id")) :test #'equal)))
        (with-field options "plugins" (coerce `(,@plugins ,free) 'vector))
        options)))

(defun side-options ()
  "Return the options for a request that wants only words, such as a summary."
  (without (or (and *conversation* (current options)) (%service :options))
           "tools" "tool_choice" "parallel_tool_calls" "response_format" "stop"))

(defun accepted (reply view corrections)
  "Return REPLY, its message having what is needed to send the next request as this one was."
  (let ((message (marked (reply-message reply) view))
        (reason (field reply "choices" 0 "finish_reason")))
    (cond ((equal reason "length") (notice "the reply was cut off at the model's length limit."))
          ((equal reason "content_filter") (notice "the reply was cut off by a content filter.")))
    (check-tokens-read (field reply "usage") view)
    (incf *replies*)
    (when (calls message)
      (incf *replies-with-calls*))
    (unless (current branch-p)
      (setf *data* nil))
    (with-message reply (if corrections
                            (acons "corrections" (coerce corrections 'vector) message)
                            message))))

(defun check-tokens-read (usage view)
  (let ((read (loop for name in '("prompt_tokens" "cache_read_input_tokens")
                    when (realp (field usage name)) sum (field usage name))))
    ;; No model's window is under 256 tokens, and no estimate is off by this much.
    (when (and (>= read 256) (> (view-tokens view) (max 4000 (* 2.5 read))))
      (let ((sent (loop for message in (view-list view) sum (text-tokens (plain-json message)))))
        (when (> sent (max 4000 (* 2.5 read)))
          (warn-once "the server read only ~d tokens of about ~d, and may have dropped the rest. ~
                      Give the model a larger window, or set AGENT_CONTEXT to the one that it has."
                     read sent))))))

;;;; The last resort, for messages that cannot be parted and are too long together.

(defun squeezed (messages tokens)
  "Return MESSAGES within TOKENS. Their texts are cut ever shorter, and then calls are left out."
  (loop for limit = (* 4 tokens) then (floor (* limit 4) 5)
        for short = (mapcar (lambda (message) (shortened message (max limit 40))) messages)
        when (<= (reduce #'+ short :key #'message-tokens) tokens) return short
        when (< limit 40)
          return (let ((fewer (halved messages)))
                   (if (equal fewer messages) short (squeezed fewer tokens)))))

(defun shortened (message limit)
  (flet ((short-call (call)
           (if (> (length (text-field call "function" "arguments")) (+ limit 20))
               (with-arguments call (%json `(("form" . ,(%clip (call-form call) limit))) nil))
               call)))
    (loop for entry in message
          for (key . value) = entry
          if (equal key "tool_calls")
            collect (cons key (map 'vector #'short-call value))
          else if (and (equal key "content") (> (length (content-text message)) limit))
            collect (cons key (content-of (%clip (content-text message) limit) (media message)))
          else if (or (member key '("role" "content" "tool_call_id") :test #'equal)
                      (<= (length (%json value nil)) limit))
            collect entry)))

(defun halved (messages)
  "Return MESSAGES with only the first half of each one's calls, and their results."
  (let ((kept nil))
    (loop for message in messages
          for calls = (calls message)
          if (rest calls)
            do (setf kept (subseq calls 0 (ceiling (length calls) 2)))
            and collect `(,@(message "assistant" "(More calls were run than there is room for.)")
                          ("tool_calls" . ,(coerce kept 'vector)))
          else if calls
            do (setf kept calls) and collect message
          else if (or (not (role-p "tool" message))
                      (find (field message "tool_call_id") kept
                            :key (lambda (call) (field call "id")) :test #'equal))
            collect message)))

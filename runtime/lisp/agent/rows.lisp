;;;; ASK-EACH: one small request for each row, several at a time.

(defconstant +at-a-time+ 8)

(defvar *answers* (make-hash-table :test 'equal) "By (model . prompt), for the rest of the run.")

(%defrecord batch
  batch-options
  batch-size
  batch-waiting                         ; the prompts that have yet to be sent in this round
  batch-flying                          ; (ticket . prompt) for those that have been
  batch-again                           ; those for the next round
  batch-pause                           ; the seconds to wait before any more are sent
  batch-pauses                          ; how many a rate limit has caused since the last answer
  batch-troubles                        ; (prompt . trouble), latest first
  batch-end)                            ; why all of them must stop, if they must

(defun serve-rows (prompts)
  "Return a vector of the list of answers, with NIL for a row that failed, and the first reason."
  (%service :check)
  (let* ((options (side-options))
         (model (or (setting :batch-model) (field options "model")))
         (new (unanswered prompts model))
         (batch (%make 'batch (with-field options "model" model) (length new) new nil nil nil 0
                       nil nil)))
    (unwind-protect (%service :count-rows (length new) (lambda () (run-rounds batch)))
      (%service :progress ""))
    (when (batch-end batch)
      (error "ASK-EACH stopped: ~a" (batch-end batch)))
    (let* ((answers (mapcar (lambda (it) (copy-seq (gethash (cons model it) *answers*))) prompts))
           (failed (position nil answers)))
      (vector answers
              (and failed (trouble-words (cdr (assoc (nth failed prompts) (batch-troubles batch)
                                                     :test #'equal))))))))

(defun unanswered (prompts model)
  (loop with seen = (make-hash-table :test 'equal)
        for prompt in prompts
        unless (or (gethash (cons model prompt) *answers*) (shiftf (gethash prompt seen) t))
          collect prompt))

(defun run-rounds (batch)
  "A row whose trouble may pass is tried again after the others, up to five times in all."
  (dotimes (round 5)
    (run-round batch)
    (when (batch-again batch)
      (setf (batch-waiting batch) (reverse (shiftf (batch-again batch) nil))
            (batch-pause batch) (pause-length (cdr (first (batch-troubles batch))) round)))))

(defun run-round (batch)
  (loop while (or (batch-flying batch) (and (batch-waiting batch) (not (batch-end batch))))
        do (%service :progress (format nil "~d of ~d rows " (rows-done batch) (batch-size batch)))
           (cond ((and (batch-waiting batch) (not (batch-pause batch)) (not (batch-end batch))
                       (< (length (batch-flying batch)) +at-a-time+))
                  (launch-row batch (pop (batch-waiting batch))))
                 ((batch-flying batch) (land-row batch))
                 (t (sleep (min 120 (shiftf (batch-pause batch) nil)))))))

(defun rows-done (batch)
  (- (batch-size batch) (length (batch-waiting batch)) (length (batch-flying batch))
     (length (batch-again batch))))

(defun launch-row (batch prompt)
  (let* ((body (acons "messages" (vector (message "user" prompt))
                      (affordable (batch-options batch))))
         (failure (failure-of (push (cons (%service :launch body) prompt) (batch-flying batch)))))
    (setf (batch-end batch) (second failure))))

(defun land-row (batch)
  (destructuring-bind (ticket . outcome) (%service :land)
    (let ((flight (assoc ticket (batch-flying batch))) (answer (row-answer batch (judged outcome))))
      (setf (batch-flying batch) (remove flight (batch-flying batch)))
      (cond ((not flight))              ; it is left over from a batch that was interrupted
            ((stringp answer)
             (setf (gethash (cons (field (batch-options batch) "model") (cdr flight)) *answers*)
                   answer
                   (batch-pauses batch) 0))
            (t (push (cons (cdr flight) answer) (batch-troubles batch))
               (remedy-row batch (cdr flight) answer))))))

(defun row-answer (batch reply)
  "Half an answer must not pass for a whole one, unless the user has asked for it to be short."
  (if (and (not (trouble-p reply))
           (member (field reply "choices" 0 "finish_reason") '("length" "content_filter")
                   :test #'equal)
           (not (field (batch-options batch) "max_tokens")))
      (make-trouble :fatal "the answer was cut off.")
      (words-in reply)))

(defconstant +hopeless-wordings+
    "(?x) (valid|unknown|such).model | model [^,]{0,80} not.(found|exist)
        | invalid.api.key | api.key.not.valid"
  "Some servers give a wrong model or key the status of a bad row.")

(defun remedy-row (batch prompt trouble)
  (let ((status (trouble-status trouble)))
    (cond ((and (= status 429) (not (overflow-p trouble))
                (<= (or (trouble-wait trouble) 0) 120) (<= (batch-pauses batch) 5))
           (unless (batch-pause batch)
             (incf (batch-pauses batch)))
           (setf (batch-pause batch) (max (or (batch-pause batch) 0)
                                          (pause-length trouble (max 0 (1- (batch-pauses batch))))))
           (push prompt (batch-waiting batch)))
          ((overflow-p trouble))
          ((and (= status 402) (progn (ask-for-less trouble) *most-tokens*))
           (push prompt (batch-again batch)))
          ((or (member status '(401 402 404 429)) (says-p trouble +hopeless-wordings+))
           (setf (batch-end batch) (trouble-words trouble)))
          ((eq (trouble-kind trouble) :passing) (push prompt (batch-again batch))))))

;;;; HTTP, with Dexador's everyday interface. It needs --allow net.

(defun %checked-url (designator)
  "Return the URL as a string that is safe to send."
  (let ((uri (quri:uri designator)))
    (unless (and (%ref uri 0) (or (equal (%ref uri 0) "http") (equal (%ref uri 0) "https"))
                 (> (%size (%ref uri 1)) 0) (not (%search "@" (%ref uri 1) 0)))
      (error "~s is not an http:// or https:// URL." designator))
    (%percent-encode (quri:render-uri uri) (lambda (char) (< 32 (%id char) 127)))))

(defun %parse-response (reply)
  "Return the status, the headers as (name . value) and the body, which may be marked as raw."
  (let* ((start (if (%raw-p reply) 1 0))
         (end (%search (%join %newline %newline) reply 0))
         (lines (%split (%slice reply start end) '(#\Newline))))
    (values (%digits-value (car lines) 0 (%size (car lines)) 10)
            (%map (lambda (line)
                    (multiple-value-bind (name value) (%cut-at ": " line)
                      (cons (%case name nil) value)))
                  (cdr lines))
            (%extend (%slice reply 0 start) reply (+ end 2) (%size reply)))))

(defun %header (name headers)
  (cdr (assoc name headers :test #'string-equal)))

(defun %header-line (header)
  (let ((line (format nil "~a: ~a"
                      (if (symbolp (car header)) (string-capitalize (car header)) (car header))
                      (cdr header))))
    (when (find-if (lambda (char) (< (char-code char) 32)) line)
      (error "The header ~s holds a line break or another control character." (car header)))
    line))

(defun %exchange (method url headers body seconds)
  (let ((reply (%request (ceiling (* 1000 seconds))
                         (list* "net" method (%checked-url url) body
                                (mapcar #'%header-line headers)))))
    (when (consp reply)
      (error "The HTTP request to ~s failed: ~a." (quri:render-uri url)
             (if (%timed-out-p reply) "it timed out" (car reply))))
    (multiple-value-bind (status headers body) (%parse-response reply)
      (let ((promised (parse-integer (or (%header "content-length" headers) "0") :junk-allowed t)))
        (when (and promised (string/= method "HEAD") (not (%memq status '(204 304)))
                   (< (if (%raw-p body) (1- (%size body)) (%utf-8-size body)) promised))
          (error "The response from ~s was cut short." (quri:render-uri url))))
      (values status headers body))))

(defun %request-headers (headers content basic-auth bearer-auth)
  (let ((defaults `(("User-Agent" "lisp-agent") ("Accept" "*/*")
                    ("Content-Type" ,(cond ((consp content) "application/x-www-form-urlencoded")
                                           (content "text/plain")))
                    ("Authorization" ,(cond (bearer-auth (%join "Bearer " bearer-auth))
                                            (basic-auth (%basic-credentials basic-auth)))))))
    (append (remove-if (lambda (header) (string-equal (car header) "Content-Length")) headers)
            (loop for (name value) in defaults
                  when (and value (not (%header name headers))) collect (cons name value)))))

(defun %basic-credentials (pair)
  (%join "Basic " (base64:usb8-array-to-base64-string (%utf-8 (%join (car pair) ":" (cdr pair))))))

(defun %origin (uri)
  (list (quri:uri-scheme uri) (string-downcase (quri:uri-host uri)) (quri:uri-port uri)))

(defun %textual-p (headers)
  (let ((type (string-downcase (or (%header "content-type" headers) "text/"))))
    (some (lambda (word) (search word type)) '("text/" "json" "xml" "javascript" "charset"))))

(defun dex:request (url &key (method :get) headers content basic-auth bearer-auth force-string
                          force-binary want-stream (read-timeout 10) (connect-timeout 10)
                          (max-redirects 5) keep-alive use-connection-pool verbose)
  "Make an HTTP request. Return the body, the status, a table of the headers and the final URI."
  (let ((uri (quri:uri url))
        (method (string-upcase method))
        (sent (%request-headers headers content basic-auth bearer-auth))
        (payload (cond ((not content) "")
                       ((consp content) (quri:url-encode-params content))
                       ((stringp content) (string content))
                       ((vectorp content) (%from-utf-8 content))
                       (t (%unsupported (format nil "Sending ~s as :CONTENT" content))))))
    (loop
      (multiple-value-bind (status received body)
          (%exchange method uri sent payload (+ (or read-timeout 1000) (or connect-timeout 1000)))
        (if (and (%memq status '(301 302 303 307 308)) (%header "location" received)
                 (or (eq status 303) (member method '("GET" "HEAD") :test #'equal))
                 (>= (decf max-redirects) 0))
            (let ((next (quri:merge-uris (%header "location" received) uri)))
              (unless (equal (%origin next) (%origin uri))
                (setq sent (%request-headers nil nil nil nil)))
              (setq uri next payload "" method (if (equal method "HEAD") method "GET")))
            (let ((table (%fill-table (make-hash-table :test 'equal) received))
                  (body (if (or force-binary (not (or force-string (%textual-p received))))
                            (%reply-octets body)
                            (%reply-text body))))
              (when (>= status 400)
                (error (%failure-type status) :status status :body body :headers table :uri uri))
              (return (values (if want-stream (%input-stream body 0) body) status table uri))))))))

(defun dex:get (url &rest options) "Make a GET request." (apply #'dex:request url options))

(defun %request-by (method url options)
  (apply #'dex:request url :method method options))

(defun dex:head (url &rest options) "Make a HEAD request." (%request-by :head url options))
(defun dex:post (url &rest options) "Make a POST request." (%request-by :post url options))
(defun dex:put (url &rest options) "Make a PUT request." (%request-by :put url options))
(defun dex:patch (url &rest options) "Make a PATCH request." (%request-by :patch url options))
(defun dex:delete (url &rest options) "Make a DELETE request." (%request-by :delete url options))

;;; Failures

(define-condition dex:http-request-failed (error)
  ((%status :initarg :status) (%body :initarg :body) (%headers :initarg :headers)
   (%uri :initarg :uri))
  (:report (lambda (condition stream)
             (format stream "An HTTP request to ~s returned ~d ~(~a~).~%~%~a"
                     (quri:render-uri (dex:request-uri condition)) (dex:response-status condition)
                     (substitute #\Space #\- (subseq (string (type-of condition)) 13))
                     (dex:response-body condition)))))

(defun dex:response-status (condition) "Return the status code." (slot-value condition '%status))
(defun dex:response-body (condition) "Return the body." (slot-value condition '%body))
(defun dex:response-headers (condition) "Return the headers." (slot-value condition '%headers))
(defun dex:request-uri (condition) "Return the URI that failed." (slot-value condition '%uri))

(define-condition dex:http-request-bad-request (dex:http-request-failed) ())
(define-condition dex:http-request-unauthorized (dex:http-request-failed) ())
(define-condition dex:http-request-payment-required (dex:http-request-failed) ())
(define-condition dex:http-request-forbidden (dex:http-request-failed) ())
(define-condition dex:http-request-not-found (dex:http-request-failed) ())
(define-condition dex:http-request-method-not-allowed (dex:http-request-failed) ())
(define-condition dex:http-request-request-timeout (dex:http-request-failed) ())
(define-condition dex:http-request-conflict (dex:http-request-failed) ())
(define-condition dex:http-request-gone (dex:http-request-failed) ())
(define-condition dex:http-request-too-many-requests (dex:http-request-failed) ())
(define-condition dex:http-request-internal-server-error (dex:http-request-failed) ())
(define-condition dex:http-request-not-implemented (dex:http-request-failed) ())
(define-condition dex:http-request-bad-gateway (dex:http-request-failed) ())
(define-condition dex:http-request-service-unavailable (dex:http-request-failed) ())
(define-condition dex:http-request-gateway-timeout (dex:http-request-failed) ())

(defun %failure-type (status)
  (case status
    (400 'dex:http-request-bad-request) (401 'dex:http-request-unauthorized)
    (402 'dex:http-request-payment-required) (403 'dex:http-request-forbidden)
    (404 'dex:http-request-not-found) (405 'dex:http-request-method-not-allowed)
    (408 'dex:http-request-request-timeout) (409 'dex:http-request-conflict)
    (410 'dex:http-request-gone) (429 'dex:http-request-too-many-requests)
    (500 'dex:http-request-internal-server-error) (501 'dex:http-request-not-implemented)
    (502 'dex:http-request-bad-gateway) (503 'dex:http-request-service-unavailable)
    (504 'dex:http-request-gateway-timeout)
    (t 'dex:http-request-failed)))
